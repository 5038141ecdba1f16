#!/usr/bin/env bash
# A PostgreSQL server for a test, from Debian's package. By default it listens only on a socket in its folder.
# usage: scripts/lib/postgres.sh start|stop FOLDER [SETTING=VALUE...]    start prints its URL, or exits with 77
set -euo pipefail
folder=$2
programs=$(find /usr/lib/postgresql -maxdepth 2 -name bin 2>/dev/null | sort -V | tail -n 1) || true
[[ -x $programs/pg_ctl ]] || { echo "PostgreSQL is missing; run apt-get install postgresql" >&2 && exit 77; }

# It refuses to run as root.
as_owner=(env -C /)
((EUID != 0)) || as_owner+=(setpriv --reuid nobody --regid nogroup --clear-groups)

if [[ $1 == stop ]]; then
  exec "${as_owner[@]}" "$programs/pg_ctl" --silent --pgdata "$folder/data" --mode immediate stop
fi
if [[ ! -d $folder/data ]]; then
  mkdir -p "$folder"
  ((EUID != 0)) || chown nobody "$folder"
  "${as_owner[@]}" "$programs/initdb" --no-sync --no-locale --auth trust --username wattle "$folder/data" >/dev/null
fi
settings=(listen_addresses= "unix_socket_directories=$folder" "${@:3}")
"${as_owner[@]}" "$programs/pg_ctl" --silent --pgdata "$folder/data" --log "$folder/log" \
  --options "${settings[*]/#/-c }" start
echo "postgresql://wattle@/postgres?host=$folder"
