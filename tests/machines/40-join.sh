# shellcheck shell=bash
# one command on each side joins the node, and a second time changes nothing
# shellcheck disable=SC2016,SC2154

join() { on head 'wattle host add node 2>/dev/null' | on node 'wattle join --json' | jq .changed; }
same "the first join's change" "$(join)" true
host_is on

before=$(ask events . && on node 'sha256sum /var/lib/wattle-agent/identity')
same "the second join's change" "$(join)" false
same "what is stored" "$(ask events . && on node 'sha256sum /var/lib/wattle-agent/identity')" "$before"

# An ordinary user may look, and may submit once a reload has named their group.
as_ada() { on head "setpriv --reuid=ada --regid=users --clear-groups wattle $1"; }
on head 'useradd --gid users ada'
as_ada hosts >/dev/null
refused as_ada "run $image true 2>/dev/null"
coordinator=$(property head wattle-coordinator MainPID)
on head 'printf "[access]\nsubmit_group = \"users\"\n" >/etc/wattle/coordinator.toml; systemctl reload wattle-coordinator'
on node 'printf "[engine]\nnetwork = \"none\"\n" >>/etc/wattle/agent.toml; systemctl restart wattle-agent'
same "ada's output" "$(as_ada "run --cpus 0.5 --memory 64m $image echo hello 2>/dev/null")" hello
same "the coordinator's process" "$(property head wattle-coordinator MainPID)" "$coordinator"
contains "$(on head 'journalctl WATTLE_JOB=1 WATTLE_ACTOR=ada --output cat')" job.submitted
