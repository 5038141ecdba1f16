#!/usr/bin/env bash
# `cmake --install` with a prefix that the build has never heard of.
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

put() { cmake --install "$build" "$@" 2>&1; }
files_in() { find "$1" -type f -printf '%P\n' | sort; }

prefix="$scratch/50% off"
said=$(put --prefix "$prefix")
lacks "the install's output" Warning "$said"
has "the advice for a folder that systemd does not search" "systemctl enable --now '$prefix/lib/" "$said"
for file in share/{bash-completion/completions/wattle,zsh/site-functions/_wattle,fish/vendor_completions.d/wattle.fish} \
  share/doc/wattle/{docs/install.md,monitoring/alerts.yml,examples/{agent,coordinator}.toml} lib/sysusers.d/wattle.conf; do
  check "$file is installed" test -s "$prefix/$file"
done
for program in "${programs[@]}"; do
  check "$program has a manual" test -s "$prefix"/share/man/man[18]/"$program".[18]
  check "$program has its licence" cmp "$source/LICENSE" "$prefix/share/licenses/$program/LICENSE"
  only_the_trainer_needs_torch "$program" "$(readelf --dynamic "$prefix/bin/$program")"
done

for daemon in wattle-agent wattle-coordinator; do
  unit=$prefix/lib/systemd/system/$daemon.service
  check "$daemon's unit names its program" grep -qxF "ExecStart=\"$scratch/50%% off/bin/$daemon\"" "$unit"
  refute "$daemon's unit has no placeholder" grep '@[a-z]*@' "$unit"
  if command -v systemd-analyze >/dev/null; then
    cp "$unit" "$scratch/"
    check "systemd finds $daemon" systemd-analyze verify --man=no --recursive-errors=no "$scratch/$daemon.service"
  fi
done

(cd "$scratch" && put --prefix near --component agent >/dev/null)
check "a relative prefix is made absolute" \
  grep -qxF "ExecStart=\"$scratch/near/bin/wattle-agent\"" "$scratch/near/lib/systemd/system/wattle-agent.service"

# The components are the whole install, each file once, and DESTDIR leaves no trace in it.
for component in cli agent coordinator trainer; do
  mkdir -p "$scratch/$component/usr"
  lacks "the output for /usr" systemctl "$(DESTDIR=$scratch/$component put --prefix /usr --component $component)"
  same "what $component puts outside the prefix" usr "$(ls -A "$scratch/$component")"
  files_in "$scratch/$component/usr" >>"$scratch/parts"
done
same "the components' files" "$(files_in "$prefix")" "$(sort "$scratch/parts")"
check "DESTDIR is not in the unit" \
  grep -qxF 'ExecStart="/usr/bin/wattle-agent"' "$scratch/agent/usr/lib/systemd/system/wattle-agent.service"

# qmix needs the weights.
simulation=(simulate generate:small --set scaling=qmix --json)
expected=$("$build/bin/wattle" "${simulation[@]}")
has "a simulation" '"resizes": [1-9]' "$expected"
cd "$scratch"
apart=(unshare --mount)
((EUID == 0)) || apart+=(--map-root-user)
"${apart[@]}" true 2>/dev/null || skip "hiding the checkout from the installed programs needs a mount namespace"
# shellcheck disable=SC2016
apart+=(sh -ec 'mount -t tmpfs none "$0"; mount -t tmpfs none "$1"; shift; exec "$@"' "$build" "$source")
refute "the checkout is hidden" "${apart[@]}" test -e "$source/models"
same "the installed simulation" "$expected" "$("${apart[@]}" "$prefix/bin/wattle" "${simulation[@]}")"
for program in "${programs[@]}"; do
  has "$program's version" "^$program [0-9]" "$("${apart[@]}" "$prefix/bin/$program" --version)"
done
