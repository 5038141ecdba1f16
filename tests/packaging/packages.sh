#!/usr/bin/env bash
# Makes the Debian packages, looks into them, and leaves them in the build's folder `packages` for other tests.
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"
# shellcheck source=scripts/lib/packages.sh
source "$source/scripts/lib/packages.sh"

for tool in dh lintian; do command -v $tool >/dev/null || skip "the packages need debhelper and lintian"; done
package() { "$source/scripts/package" --build "$build" "$@"; }
deb() { echo "$build/packages/$1"_*.deb; }
contents() { dpkg-deb --contents "$(deb "$1")" | awk '{ print $1, $2, substr($6, 2) }'; }

for usage in --revision '--revision a/b' --bad "--build $scratch"; do
  # shellcheck disable=SC2086
  package $usage 2>/dev/null && status=0 || status=$?
  same "the exit code for $usage" 2 "$status"
done

said=$(package 2>&1) || fail "$said"
has "lintian's verdict" '^lintian: clean' "$said"
# Which pieces of strings look misspelt changes from build to build.
lacks "lintian's hints" '^[EWI]: ' "$(grep -v unused-override <<<"$said")"
same "the number of packages" "${#programs[@]}" "$(find "$build/packages" -name '*.deb' | wc -l)"

for name in "${programs[@]}"; do
  files=$(contents "$name")
  has "$name's program" "^-rwxr-xr-x root/root /usr/bin/$name\$" "$files"
  has "$name's manual" "/usr/share/man/man[18]/$name\.[18]\.gz\$" "$files"
  depends=$(dpkg-deb --field "$(deb "$name")" Depends)
  only_the_trainer_needs_torch "$name" "$depends"
  lacks "what $name needs, to install alone" wattle "$depends"
  grep -v '^d' <<<"$files" >>"$scratch/files"
done
same "files in two packages" '' "$(cut -d ' ' -f 3 "$scratch/files" | sort | uniq -d)"

for daemon in agent coordinator; do
  deb=$(deb wattle-$daemon)
  same "the $daemon's conffiles" /etc/wattle/$daemon.toml "$(dpkg-deb --info "$deb" conffiles)"
  has "the $daemon's secrets" '^drwx------ root/root /etc/wattle/credentials/$' "$(contents wattle-$daemon)"
  dpkg-deb --extract "$deb" "$scratch/root"
  has "the $daemon's unit" "^ExecStart=\"/usr/bin/wattle-$daemon\"" \
    "$(find "$scratch/root" -name wattle-$daemon.service -exec cat {} +)"
done
has "the packaged agent's settings" '^(scaling\.)?advise_alone = true' "$(cat "$scratch/root/etc/wattle/agent.toml")"

# What a distributor's build from source goes by must keep up with the project.
same "the changelog's version" "$version" "$(dpkg-parsechangelog -l "$source/packaging/debian/changelog" -S Version)"
check "the packages' version" dpkg --compare-versions "$(dpkg-deb --field "$(deb wattle)" Version)" ge "$version"
for library in "${build_packages[@]}"; do
  [[ $library != *-dev ]] || check "Build-Depends has $library" grep -q "^ ${library}[ ,]" "$source/packaging/debian/control"
done
