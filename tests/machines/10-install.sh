# shellcheck shell=bash
# apt installs one package on each machine, and the daemons start in their sandboxes
# shellcheck disable=SC2016,SC2154

install() { # MACHINE PACKAGE
  machines_await "$1"
  apt_on "$1" update
  apt_on "$1" "install $2"
}
install head wattle-coordinator &
install node wattle-agent
wait $!

same "the coordinator" "$(property head wattle-coordinator ActiveState)" active
same "its user" "$(on head 'stat -c %U /run/wattle/control.sock')" wattle
same "the agent" "$(property node wattle-agent ActiveState)" active
same "the agent's unit" "$(property node wattle-agent UnitFileState)" enabled

# The threshold is ten times the rating.
on head 'systemd-analyze security --threshold=20 wattle-coordinator | tail -n 1'
on node 'systemd-analyze security --threshold=30 wattle-agent | tail -n 1'

on head 'cd /tmp && wattle simulate generate:small --json' | jq --exit-status '.jobs > 0 and .energy_kwh > 0' >/dev/null
