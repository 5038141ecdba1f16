# shellcheck shell=bash
# the agent watches until told otherwise, then resizes, and a kill -9 leaves no limit behind
# shellcheck disable=SC2016,SC2154

on node "docker import --change 'ENV PATH=/bin' - $image </payload/image.tar" >/dev/null
run_labelled web
web=$(limit_file docker web)
eventually on node 'journalctl WATTLE_EVENT=limit.advised WATTLE_CONTAINER=web WATTLE_CORES=0.1 | grep "would get"'
quota_is "$web" 70000
contains "$(property node wattle-agent StatusText)" 'Watching only'

agent=$(property node wattle-agent MainPID)
configure_agent '[scaling]
polcy = "qmix"'
refused on node 'systemctl reload wattle-agent 2>/dev/null'
reload_agent ''
eventually quota_is "$web" 10000
same "the agent's process" "$(property node wattle-agent MainPID)" "$agent"

# The next start would restore it too, so that is put off.
override() { on node "cd /run/systemd/system; mkdir -p wattle-agent.service.d
  printf '[Service]\n$1\n' >wattle-agent.service.d/test.conf; systemctl daemon-reload"; }
override RestartSec=1h
on node "kill -KILL $agent"
eventually quota_is "$web" 70000
override "$(if everything; then echo WatchdogSec=10; fi)"
on node 'systemctl restart wattle-agent'
eventually quota_is "$web" 10000

if everything; then
  agent=$(property node wattle-agent MainPID)
  sleep 25
  same "the process that feeds the watchdog" "$(property node wattle-agent MainPID)" "$agent"
  on node "kill -STOP $agent"
  eventually on node "journalctl -u wattle-agent | grep 'Watchdog timeout'"
  eventually on node "[[ ! -d /proc/$agent ]] && systemctl is-active wattle-agent"
  override ''
  on node 'systemctl restart wattle-agent'

  on node 'mkdir /srv/shop && cat >/srv/shop/docker-compose.yml' <<YAML
services:
  api:
    image: $image
    command: sleep 9999
    network_mode: none
    cpus: 0.6
    labels: {wattle.cores.min: "0.2"}
YAML
  on node 'cd /srv/shop && docker-compose --log-level ERROR up --detach 2>/dev/null'
  api=$(limit_file docker shop_api_1)
  eventually quota_is "$api" 20000
  on node 'systemctl stop wattle-agent'
  quota_is "$api" 60000
  on node 'docker rm --force shop_api_1 >/dev/null; systemctl start wattle-agent'
fi
