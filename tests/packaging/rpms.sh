#!/usr/bin/env bash
# Makes the RPMs from the finished build, and looks into them.
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

command -v rpmbuild >/dev/null || skip "the RPMs need rpmbuild"
"$source/scripts/package" --rpm --build "$build" --out "$scratch" --revision 7 >/dev/null
ask() { rpm --dbpath "$scratch/db" --query --package "$scratch/$1"-[0-9]*.rpm "${@:2}"; }
contents() { ask "$1" --queryformat '[%{FILEMODES:perms} %{FILEFLAGS:fflags} %{FILENAMES}\n]'; }

for name in "${programs[@]}"; do
  files=$(contents "$name")
  has "$name's program" "^-rwxr-xr-x  /usr/bin/$name\$" "$files"
  has "$name's manual" "/usr/share/man/man[18]/$name\.[18]" "$files"
  only_the_trainer_needs_torch "$name" "$(ask "$name" --requires)"
  grep -v '^d' <<<"$files" >>"$scratch/files"
done
same "files in two packages" '' "$(cut -d ' ' -f 3 "$scratch/files" | sort | uniq -d)"
has "the revision" '\+7$' "$(ask wattle --queryformat '%{VERSION}')"

for daemon in agent coordinator; do
  files=$(contents wattle-$daemon)
  has "the $daemon's configuration, which is never replaced" " cn /etc/wattle/$daemon.toml\$" "$files"
  has "the $daemon's secrets" '^drwx------  /etc/wattle/credentials$' "$files"
  has "the $daemon's unit" "/usr/lib/systemd/system/wattle-$daemon.service" "$files"
  scripts=$(ask wattle-$daemon --queryformat '%{POSTIN}\n%{PREUN}\n')
  check "the $daemon's scriptlets parse" sh -n <<<"$scripts"
  lacks "macros in the $daemon's scriptlets" % "$scripts"
  has "the $daemon's removal" "/usr/libexec/wattle/$daemon-removal" "$scripts"
done

same "the spec's own version" "$version" \
  "$(rpmspec --query --srpm --queryformat '%{VERSION}' "$source/packaging/rpm/wattle.spec")"
