# shellcheck shell=bash
# the idle node shuts down cleanly, and a job has its BMC switch it on again
# shellcheck disable=SC2016,SC2154

set_switch="wattle host set node --allow-power-off --ipmi 10.0.2.2:$(<"$lab/bmc-lan-port") --ipmi-user wattle \\
  --ipmi-cipher-suite 3 --ipmi-password-file /etc/wattle/credentials/bmc"
on head 'umask 077; cat >/etc/wattle/credentials/bmc' <"$lab/node.password"
contains "$(on head "$set_switch 2>&1 || true")" 'restart the service'
on head "systemctl restart wattle-coordinator; $set_switch" >/dev/null
refused on head 'setpriv --reuid=wattle cat /etc/wattle/credentials/bmc 2>/dev/null'

# In the sandbox /home is a mount point, and this veto could neither write nor mean what it says by $HOME.
rules="[engine]
network = 'none'
socket = '/run/docker.sock'
[power]
shutdown = 'logind'
veto_command = ['sh', '-c', 'touch /srv/asked && test ! -e /srv/busy || ! echo \"\$0\"', '\$HOME']"
reload_agent "$rules
[readiness]
mounts = ['/payload', '/home']"
eventually on head "wattle explain node | grep '/home is not mounted'"
reload_agent "$rules"
on node 'touch /srv/busy'
contains "$(on head 'wattle host test-power node 2>&1 || true')" 'the veto command objects: $HOME'
on node 'rm /srv/busy /srv/asked'

on head 'wattle host test-power node 2>/dev/null'
on head 'wattle policy set power.min_on 0s; wattle policy set power.min_off 0s; wattle policy set power.idle_time 5s' >/dev/null
eventually host_is off
lab_ended "$lab" node
contains "$(tail -n 3 "$lab/node.console")" 'reboot: Power down'

on head 'wattle policy set power.idle_time 1h' >/dev/null
start=$SECONDS
same "the job's output" "$(on head "wattle run --cpus 0.5 --memory 64m $image echo awake 2>/dev/null")" awake
echo "a job for the node that was off ended after $((SECONDS - start)) s"
same "the wakes" "$(ask events '[.[] | select(.kind == "host.on")] | length')" 2
machines_await node
contains "$(on node 'journalctl --boot -1 -u wattle-agent --output cat')" 'stopping; containers keep running'
eventually metric_above 'wattle_.*source="ipmi"' 0
