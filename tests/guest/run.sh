#!/usr/bin/env bash
# What the guest of scripts/test-guest runs: each part in /payload/parts, in order. A part passes if it exits with 0.
# Its second line says what it shows, and its third which test programs it needs.
set -uo pipefail
grep -q wattle_test_guest /proc/cmdline || { echo "run scripts/test-guest, not this" >&2 && exit 2; }

cp --no-clobber /payload/lib/* /usr/lib/x86_64-linux-gnu/
export PATH=$PATH:/payload WATTLE_TEST_PAYLOAD=/payload
# shellcheck source=/dev/null
source /payload/settings

# Starts the engine, with the test image, unless a part has done so before.
use_engine() { # podman|docker
  [[ ! -e /run/$1.used ]] || return 0
  [[ $1 == podman ]] || systemctl start docker.service
  "$1" import --change 'ENV PATH=/bin' - localhost/wattle-demo </payload/image.tar &>/dev/null
  touch "/run/$1.used"
}

# To doctest, filters that match no case are a pass.
run_cases() { # PROGRAM [OPTION...]
  [[ $("$1" --no-colors --count "${@:2}") == *'filters: '[1-9]* ]] || { echo "no case matches: $*" >&2 && return 1; }
  "$1" --no-intro --no-colors "${@:2}"
}

everything() { [[ -v WATTLE_TEST_ALL ]]; }

export -f use_engine run_cases everything

# The last part shuts the guest down, which sends this a signal before it has said how that part ended.
trap 'shutting_down=1' TERM
shutting_down=''
for part in /payload/parts/*; do
  start=$SECONDS
  if bash -euo pipefail "$part"; then verdict=PASS; else verdict=FAIL; fi
  name=${part##*/[0-9][0-9]-}
  echo "guest: $verdict ${name%.sh} ($((SECONDS - start)) s): $(sed -n '2s/^# //p' "$part")"
done
# On a failure, systemd cuts the guest's power.
[[ -n $shutting_down ]]
