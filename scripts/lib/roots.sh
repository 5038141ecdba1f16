# shellcheck shell=bash
# Debian roots to build in, so that another release or architecture leaves this machine's packages alone.
# Needs guest.sh, for the machine's sources.
#
# Whatever is mounted in a root is mounted in a private namespace, which ends with the command. From outside, a root
# is only ever plain files, so removing it cannot reach through a mount.

roots_cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattle/roots

# The machine's own Debian sources, turned to another release.
root_sources() { # RELEASE
  local own
  own=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  guest_sources | sed -E "s/ ($own|(old)*stable)(-security|-updates)? main\$/ $1\\3 main/;t;d"
}

# Makes the root NAME: a minimal system with git. It is kept, with all that gets installed in it, until KEY changes.
root_make() ( # NAME RELEASE KEY
  set -euo pipefail
  local home=$roots_cache/$1 key
  key=$({ echo "$2 $3" && declare -f root_make; } | sha256sum)
  [[ $(cat "$home/key" 2>/dev/null) != "$key" ]] || return 0
  rm -rf --one-file-system "$home/key" "$home/root"
  mkdir -p "$home/ccache"
  root_sources "$2" >"$home/sources.list"
  unshare --mount --propagation private mmdebstrap --quiet --variant=apt --include=git,jq,mount \
    --dpkgopt=force-unsafe-io "$2" "$home/root" "$home/sources.list" >&2 || exit
  # No package may start a server.
  printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$home/root/usr/sbin/policy-rc.d"
  echo "$key" >"$home/key"
)

# Runs a command in the root NAME. The folder SHARED is its /mnt.
root_run() { # NAME SHARED COMMAND...
  unshare --mount --propagation private bash -euc "$(declare -f root_enter)"'; root_enter "$@"' root_run \
    "$roots_cache/$1" "${@:2}"
}

root_enter() { # HOME SHARED COMMAND...
  local root=$1/root
  cp --dereference --remove-destination /etc/resolv.conf /etc/hosts "$root/etc/"
  mount --bind "$root" "$root"
  mount -t proc proc "$root/proc"
  # Packages must not tune this machine's kernel, or register interpreters with it.
  mount --bind --read-only "$root/proc/sys" "$root/proc/sys"
  mount --rbind /dev "$root/dev"
  mount --rbind /sys "$root/sys"
  mount -t tmpfs tmpfs "$root/run"
  mount -t tmpfs tmpfs "$root/tmp"
  mount --bind --mkdir "$1/ccache" "$root/var/cache/ccache"
  mount --bind --mkdir "$2" "$root/mnt"
  # A container runtime cannot work under a plain chroot.
  cd "$root" && mount --move . /
  exec chroot . env --ignore-environment HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
    CCACHE_DIR=/var/cache/ccache ${JOBS:+"JOBS=$JOBS"} ${http_proxy:+"http_proxy=$http_proxy"} "${@:3}"
}
