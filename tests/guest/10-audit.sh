# shellcheck shell=bash
# an audit names a brief container of Docker, and of Podman without its service
# needs:

# systemd removes a container's group as soon as it is empty, so this shows that its last CPU time is kept.
audit() { # ENGINE
  wattle audit --json -o /run/audit.json -- \
    "$1" run --rm --network none --name brief --label kind=audited localhost/wattle-demo burn 0.3
  grep -o '"warnings":\[[^]]*' /run/audit.json
  grep -o '"containers":\[[^]]*' /run/audit.json | tee /run/brief
  grep -qE '"name":"brief",.*"kind":"audited".*"cpu_seconds":(0\.[3-9]|[1-9])' /run/brief
}

# Docker must be up for Podman's audit too: asking its socket would start it, and outlast the container.
use_engine docker
use_engine podman
trap 'systemctl start podman.socket' EXIT
systemctl stop podman.socket
audit podman
audit docker
