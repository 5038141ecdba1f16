# shellcheck shell=bash
# removal restores every limit and keeps the state, and a purge takes that too
# shellcheck disable=SC2016,SC2154

run_labelled web
web=$(limit_file docker web)
eventually quota_is "$web" 10000

apt_on head 'purge wattle-coordinator' &
apt_on node 'remove wattle-agent'
wait $!
quota_is "$web" 70000
on node 'systemctl daemon-reload'
quota_is "$web" 70000
same "the agent" "$(property node wattle-agent ActiveState)" inactive
on node 'test -s /var/lib/wattle-agent/identity'
on head 'test ! -e /var/lib/wattle-coordinator && test -s /etc/wattle/credentials/bmc'

if everything; then
  apt_on node 'install wattle-agent'
  contains "$(property node wattle-agent StatusText)" 'as node'
  on node 'systemctl stop wattle-agent'
  apt_on node 'install --reinstall wattle-agent'
  same "an agent that was stopped, after an upgrade," "$(property node wattle-agent ActiveState)" inactive
fi

apt_on node 'purge wattle-agent'
on node 'test ! -e /var/lib/wattle-agent && test ! -e /etc/wattle'
