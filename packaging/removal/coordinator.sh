#!/bin/sh
# Runs before the coordinator's package is removed. Nothing will wake the hosts that are off, so it says how to,
# and keeps what that takes from a purge.
set -eu

config=/etc/wattle/coordinator.toml
usual_state=/var/lib/wattle-coordinator
copy=/etc/wattle/last-inventory.toml

say() { printf 'wattle-coordinator: %s\n' "$@" >&2; }

# Read as text, since a fault elsewhere in the file may be just why it is being removed.
configured_state() {
  folder=$(LC_ALL=C sed -n "s/^[^#=]*state_dir[^=]*=[^\"']*[\"']\([^\"']*\).*/\1/Ip" $config 2>/dev/null | head -n 1)
  case $folder in
    '') echo $usual_state ;;
    /*) echo "${folder%/}" ;;
    *) echo "${config%/*}/${folder%/}" ;;
  esac
}

# With no answer from the coordinator, that is every host that has a switch: any key beside its name.
hosts_that_may_be_off() {
  if hosts=$(timeout 10 wattle hosts 2>/dev/null); then
    echo "$hosts" | awk '$2 ~ /^(closing|stopping|stuck|off|waking)/ { print $1 }'
  else
    awk -F '"' '/^\[/ { name = "" }
      /^name = / { name = $2; next }
      name != "" && / = / { print name; name = "" }' "$inventory"
  fi
}

state=$(configured_state)
inventory=$state/inventory.toml
[ "$state" = $usual_state ] || [ ! -d "$state" ] || say "the state in $state stays, even after a purge."

# The folder is another user's, so root follows no link in it.
if [ ! -f "$inventory" ] || [ -L "$inventory" ]; then exit 0; fi
off=$(hosts_that_may_be_off | tr -cd '[:alnum:]._\n-' | paste -sd ' ')
[ -n "$off" ] || exit 0

if (umask 077 && dd if="$inventory" iflag=nofollow,nonblock of=$copy status=none); then inventory=$copy; fi
say "these hosts may be off, and nothing will wake them now: $off" \
  "To switch them on, with the package wattle installed:" \
  "  wattle wake --all --inventory $inventory"
