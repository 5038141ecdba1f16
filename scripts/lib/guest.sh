# shellcheck shell=bash
# A Debian guest with systemd, cgroup v2, Podman and Docker, for what a development machine cannot show.

guest_packages=linux-image-cloud-amd64,systemd-sysv,udev,dbus,libpam-systemd,busybox,podman,crun,runc,criu,docker.io,tmux

# The machine's own Debian sources, as lines of a sources.list.
guest_sources() {
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' | sort -u
}

# Prints the folder that holds the guest's vmlinuz, initrd.img and root.img, building them the first time.
guest_build() (
  set -euo pipefail
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattle key work
  key=$({ echo "$guest_packages"; declare -f guest_build; } | sha256sum | cut -c1-12)
  if [[ ! -d $cache/guest-$key ]]; then
    mkdir -p "$cache"
    work=$(mktemp -d "$cache/building.XXXXXX")
    trap 'rm -rf --one-file-system "$work"' EXIT
    chmod 755 "$work"
    guest_sources >"$work/sources.list"
    mmdebstrap --quiet --variant=apt --include="$guest_packages" \
      --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
      --dpkgopt=force-unsafe-io bookworm "$work/root" "$work/sources.list" >&2 || exit

    # The guest runs the script that it finds on its second disk.
    cat >"$work/root/etc/systemd/system/payload.service" <<'UNIT'
[Unit]
Wants=systemd-logind.service
After=multi-user.target
FailureAction=poweroff-force

[Service]
ExecStartPre=mount --mkdir -o ro /dev/vdb /payload
ExecStart=/payload/run
StandardOutput=tty
TTYPath=/dev/ttyS1

[Install]
WantedBy=graphical.target
UNIT
    chroot "$work/root" systemctl --quiet enable payload.service
    chroot "$work/root" systemctl --quiet disable docker.service podman-restart.service podman-auto-update.service
    mkdir -p "$work/root/etc/docker" "$work/guest"
    echo '{"bridge": "none", "iptables": false}' >"$work/root/etc/docker/daemon.json"
    echo guest >"$work/root/etc/hostname"
    : >"$work/root/etc/resolv.conf"

    cp -L "$work/root/vmlinuz" "$work/root/initrd.img" "$work/guest/"
    mke2fs -q -t ext4 -d "$work/root" "$work/guest/root.img" 3G >&2 || exit
    mv -T "$work/guest" "$cache/guest-$key" || exit
  fi
  echo "$cache/guest-$key"
)
