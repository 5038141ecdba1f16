#!/bin/sh
# Runs before the agent's package is removed: ends any agent that still runs, and restores every CPU limit.
# If a limit stays changed it fails, so that the package, and with it the means to restore, stay too.
set -eu

agent=/usr/bin/wattle-agent
config=/etc/wattle/agent.toml
usual_state=/var/lib/wattle-agent

say() { printf 'wattle-agent: %s\n' "$@" >&2; }

# Read as text, since a fault elsewhere in the file must not keep limits from coming back.
configured_state() {
  folder=$(LC_ALL=C sed -n "s/^[^#=]*state_dir[^=]*=[^\"']*[\"']\([^\"']*\).*/\1/Ip" $config 2>/dev/null | head -n 1)
  case $folder in
    '') echo $usual_state ;;
    /*) echo "${folder%/}" ;;
    *) echo "${config%/*}/${folder%/}" ;;
  esac
}

# By inode and not by name, so that a removal in a chroot or a container never ends the host's agent.
# shellcheck disable=SC3013
is_ours() { # /proc/PID
  [ ! "$1/exe" -ef $agent ] || return 0
  # An agent that was started before an upgrade runs a file that is gone.
  for file in "$1"/fd/*; do
    if [ "$file" -ef "$state/lock" ] || [ "$file" -ef $usual_state/lock ]; then return 0; fi
  done
  return 1
}

# Those that systemd did not start. On SIGTERM each restores its own limits, wherever its state is.
stop_agents() {
  grep -slx wattle-agent /proc/[0-9]*/comm | while read -r name; do
    process=${name%/comm}
    is_ours "$process" || continue
    say "stopping process ${process#/proc/}"
    kill -TERM "${process#/proc/}" 2>/dev/null || continue
    tenths=0
    while is_ours "$process" && [ $((tenths += 1)) -le 300 ]; do sleep 0.1; done
  done
}

restore_limits() { # STATE-FOLDER
  [ -e "$1/limits.db" ] || return 0
  $agent --restore-limits --state-dir "$1" && return
  say "some containers may still have the CPU limits that wattle gave them, so the package stays." \
    "Mend the fault above, and remove it again. Or restart those containers, which resets their limits," \
    "and delete $1/limits.db first."
  exit 1
}

name_what_the_cluster_leaves() {
  say "this host is in a cluster, which will find it silent. If it has left for good, run" \
    "\`wattle host remove NAME\` on the coordinator's machine."
  for engine in docker podman; do
    tasks=$(timeout 10 $engine ps --filter label=wattle.agent --format '{{.Names}}' 2>/dev/null | paste -sd ' ')
    [ -z "$tasks" ] ||
      say "its tasks keep running, and those with retries may also be started elsewhere. To end them:" \
        "  $engine stop $tasks"
  done
}

state=$(configured_state)
stop_agents
restore_limits $usual_state
if [ "$state" != $usual_state ]; then
  restore_limits "$state"
  [ ! -d "$state" ] || say "the state in $state stays, even after a purge."
fi
[ ! -e "$state/identity" ] || name_what_the_cluster_leaves
