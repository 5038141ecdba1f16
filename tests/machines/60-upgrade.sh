# shellcheck shell=bash
# an upgrade of both machines replaces the daemons under a running job
# shellcheck disable=SC2016,SC2154

job=$(on head "wattle run --detach --cpus 0.2 --memory 64m $image \\
  sh -c 'echo began; until test -e /tmp/end; do sleep 1; done; echo ended; exit 7'")
eventually ask "status $job" '.state == "running"'
name=$(on node "docker ps --format '{{.Names}}'")
jobs=$(ask jobs length)

upgrade() { # MACHINE PACKAGE
  local before
  before=$(property "$1" "$2" MainPID)
  on "$1" "echo 'deb [trusted=yes] file:/payload/newer ./' >>/etc/apt/sources.list"
  apt_on "$1" update
  apt_on "$1" upgrade
  on "$1" "dpkg-query --show $2 | grep -q '+2\$'"
  same "$2" "$(property "$1" "$2" ActiveState)" active
  [[ $(property "$1" "$2" MainPID) != "$before" ]]
}
upgrade head wattle-coordinator &
upgrade node wattle-agent
wait $!

on node "docker exec $name touch /tmp/end"
same "the job's exit code" "$(on head "wattle wait $job &>/dev/null || echo \$?")" 7
same "its output" "$(on head "wattle logs $job")" $'began\nended'
same "the number of jobs" "$(ask jobs length)" "$jobs"
same "an older job's output" "$(on head 'wattle logs 1')" hello
contains "$(on head 'wattle policy show | grep ^slot')" 3s
