# shellcheck shell=bash
# QMIX raises a job's cpu.max, which outlasts a daemon-reload, on Docker and on Podman
# shellcheck disable=SC2016,SC2154

on head 'wattle policy set slot 3s' >/dev/null

raised_by_qmix() { ask "status $1" '.tasks[0] | .limit_reason == "qmix" and .limit_cores > 0.2'; }
agrees() { quota_is "$2" "$(ask "status $1" '.tasks[0].limit_cores * 100000 | round')"; } # JOB FILE

try_engine() { # ENGINE
  local job name file before after
  job=$(on head "wattle run --detach --cpus 0.2 --max-cpus 0.5 --memory 64m --runtime 10m $image \\
    sh -c 'trap exit TERM; echo began; burn 999 & wait'")
  eventually raised_by_qmix "$job"
  name=$(on node "$1 ps --format '{{.Names}}'")
  file=$(limit_file "$1" "$name")
  eventually agrees "$job" "$file"
  [[ $1 == docker ]] || same "the runtime" "$(on node "podman inspect --format '{{.OCIRuntime}}' $name")" "$2"

  # Stopped, the agent cannot repair what systemd would undo.
  read -r before after < <(on node "agent=\$(systemctl show --value --property MainPID wattle-agent)
    kill -STOP \$agent; before=\$(cut -d ' ' -f 1 $file); systemctl daemon-reload; sleep 1
    echo \$before \$(cut -d ' ' -f 1 $file); kill -CONT \$agent")
  ((before > 20000))
  same "the quota after a reload of systemd" "$after" "$before"
  echo "$*: qmix raised cpu.max from 20000 to $after"

  on head "wattle cancel $job >/dev/null"
  eventually ask "status $job" '.state == "cancelled"'
  same "its output" "$(on head "wattle logs $job")" began
}

use_engine() { # SOCKET
  configure_agent "[engine]
socket = '$1'
network = 'none'"
  on node 'systemctl restart wattle-agent'
}

try_engine docker
if everything; then
  on node "podman import --quiet --change 'ENV PATH=/bin' - $image </payload/image.tar" >/dev/null
  for runtime in crun runc; do
    on node "printf '[engine]\nruntime = \"$runtime\"\n' >/etc/containers/containers.conf; systemctl --quiet stop podman.service"
    use_engine /run/podman/podman.sock
    try_engine podman "$runtime"
  done
  # This needs `criu check` to pass, which it cannot in the agent's sandbox.
  eventually on node "journalctl -u wattle-agent | grep 'can move with checkpoints'"
  use_engine /run/docker.sock
fi
