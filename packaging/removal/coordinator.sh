#!/bin/sh
# Runs before the coordinator's package is removed. Nothing will wake the hosts that are off, so it says how to,
# and keeps what that takes from a purge.
set -eu

config=/etc/wattle/coordinator.toml
usual_state=/var/lib/wattle-coordinator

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
# A purge that finds this spares the inventory. It is a folder, since mkdir follows no link.
mark=$state/hosts-may-be-off

off=''
[ ! -f "$inventory" ] || off=$(hosts_that_may_be_off | tr -cd '[:alnum:]._\n-' | paste -sd ' ')
rmdir "$mark" 2>/dev/null || true
if [ -n "$off" ]; then
  say "these hosts may be off, and nothing will wake them now: $off" \
    "To switch them on, with the package wattle installed: wattle wake --all"
  mkdir "$mark"
fi
if [ "$state" != $usual_state ] && [ -d "$state" ]; then
  say "the state in $state stays, even after a purge, when \`wattle wake\` needs --inventory to find it."
fi
