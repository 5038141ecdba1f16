# shellcheck shell=bash
# an audit names a brief container of Docker, and of Podman without its service
# needs:

# systemd removes a container's group as soon as it is empty, so this shows that its last CPU time is kept.
# The container stays for a while, since an emulated `podman ps` is slow to ask for its labels.
audit() { # ENGINE
  use_engine "$1"
  wattle audit --json -o /run/audit.json -- sh -c \
    "$1 run --network none --name brief --label kind=audited localhost/wattle-demo burn 0.3 && $1 wait brief"
  "$1" rm brief
  grep -o '"warnings":\[[^]]*' /run/audit.json
  grep -o '"containers":\[[^]]*' /run/audit.json | tee /run/brief
  grep -qE '"name":"brief",.*"kind":"audited".*"cpu_seconds":(0\.[3-9]|[1-9])' /run/brief
}

trap 'systemctl start podman.socket' EXIT
systemctl stop podman.socket
audit podman
audit docker
