# shellcheck shell=bash
# root backs up, restores and moves the store, and the coordinator stands by and takes over in its sandbox
# shellcheck disable=SC2016,SC2154

unit=wattle-coordinator state=/var/lib/wattle-coordinator config=/etc/wattle/coordinator.toml
submit() { on head "wattle run --detach $image true" >/dev/null; }
has_jobs() { same "the number of jobs" "$(ask jobs length)" "$1"; }
status_has() { contains "$(property head $unit StatusText)" "$1"; }
start_afresh() { on head "systemctl stop $unit; rm -r $state; systemctl start $unit"; }

# The server runs outside the machines, where it is quick. They reach it with TLS and a password.
database=$(mktemp -d)
postgres() {
  "$root/scripts/lib/postgres.sh" "$1" "$database" listen_addresses=127.0.0.1 "hba_file=$database/hba" ssl=on \
    "ssl_cert_file=$database/certificate" "ssl_key_file=$database/key"
}
trap 'postgres stop || true; rm -rf "$database"' EXIT
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db.example \
  -keyout "$database/key" -out "$database/certificate" 2>/dev/null
printf '%s\n' 'local all all trust' 'hostssl all all all scram-sha-256' >"$database/hba"
chown -R nobody "$database"
local_url=$(postgres start)
psql --quiet "$local_url" --command "ALTER ROLE wattle PASSWORD 'sesame'"

submit
key=$(on head "sha256sum <$state/coordinator.key")
on head "mkdir /srv/backups; cp $config /srv/backups/; wattle-coordinator --backup /srv/backups/wattle.sqlite"

restore() {
  on head "systemctl stop $unit; cp /srv/backups/coordinator.toml $config
    wattle-coordinator --restore /srv/backups/wattle.sqlite; systemctl start $unit" >/dev/null
  same "the key" "$(on head "sha256sum <$state/coordinator.key")" "$key"
  same "what the coordinator does not own" "$(on head "find $state ! -user wattle")" ''
}
# On a new machine the package has started it, so there is an empty store already, with another key.
start_afresh
restore
submit
has_jobs 2

on head 'cat >/etc/wattle/postgres-ca.pem' <"$database/certificate"
on head 'umask 077; echo sesame >/etc/wattle/credentials/postgres'
# Emulated, a handshake can take longer than the usual 3 s.
on head "cat >$config" <<'TOML'
[store]
url = "postgresql://wattle@db.example/postgres?sslmode=verify-full&sslrootcert=/etc/wattle/postgres-ca.pem&connect_timeout=30"
password_file = "/etc/wattle/credentials/postgres"
TOML
on head "systemctl stop $unit; wattle-coordinator --move-store" >/dev/null

echo "store.url = '$local_url'" >"$lab/leader.toml"
lab_start "$lab" leader "$build/bin/wattle-coordinator" --config "$lab/leader.toml" --state-dir "$lab/leader" \
  --socket "$lab/leader.sock" --listen 127.0.0.1:0
eventually "$build/bin/wattle" --socket "$lab/leader.sock" hosts

on head "systemctl start $unit; systemctl reload $unit"
standby=$(property head $unit MainPID)
eventually status_has 'Standing by: the coordinator on'
if everything; then
  fed=$(property head $unit WatchdogTimestampMonotonic)
  eventually on head "((\$(systemctl show --value --property WatchdogTimestampMonotonic $unit) > $fed))"
fi
lab_stop "$lab" leader KILL
eventually has_jobs 2
submit

# A leader that loses its session replaces its own program, which must still reach systemd and its password.
postgres stop
eventually status_has 'Standing by'
postgres start >/dev/null
eventually has_jobs 3
same "the coordinator's process" "$(property head $unit MainPID)" "$standby"

# On the way back it is root that makes the store's file.
on head 'wattle-coordinator --backup /srv/backups/wattle.sqlite'
restore
submit
has_jobs 4

# The later steps count jobs from the first.
on head 'rm /etc/wattle/postgres-ca.pem /etc/wattle/credentials/postgres'
start_afresh
