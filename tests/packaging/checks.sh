# shellcheck shell=bash
# shellcheck disable=SC2034
# What the tests in this folder share. Each takes the build folder as its argument.
set -euo pipefail
source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "${1:-$source/build}")
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT

version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
programs=(wattle wattle-agent wattle-coordinator)
if grep -qx 'WATTLE_TRAINER:BOOL=ON' "$build/CMakeCache.txt"; then programs+=(wattle-train); fi

skip() { echo "SKIPPED: $1" && exit 77; }
fail() { printf 'FAILED: %s\n' "$1" >&2 && exit 1; }
check() { "${@:2}" || fail "$1"; }                                        # CLAIM COMMAND...
refute() { ! "${@:2}" || fail "$1"; }                                     # CLAIM COMMAND...
same() { [[ $2 == "$3" ]] || fail "$1: expected \"$2\", found \"$3\""; }  # WHAT EXPECTED FOUND
has() { grep -qE -- "$2" <<<"$3" || fail "$1: no \"$2\" in:"$'\n'"$3"; }  # WHAT PATTERN TEXT
lacks() { ! grep -E -- "$2" <<<"$3" || fail "$1: found \"$2\""; }         # WHAT PATTERN TEXT

only_the_trainer_needs_torch() { # PROGRAM NEEDS
  if [[ $1 == wattle-train ]]; then has "what $1 needs" torch "$2"; else lacks "what $1 needs" 'lib(torch|c10)' "$2"; fi
}
