# shellcheck shell=bash
# A Debian guest with systemd, cgroup v2, Podman and Docker, for what a development machine cannot show.

# The generic kernel, since the one for clouds lacks IPMI.
guest_packages=linux-image-amd64,systemd-sysv,udev,dbus,libpam-systemd,busybox,podman,crun,runc,criu,docker.io,tmux
guest_packages+=,openssh-server,docker-compose
guest_cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattle

# The machine's own Debian sources, as lines of a sources.list.
guest_sources() {
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' | sort -u
}

# Prints the folder that holds the guest's vmlinuz, initrd.img, root.img and dpkg's status, building them the
# first time.
guest_build() (
  set -euo pipefail
  local cache=$guest_cache key work
  key=$({ echo "$guest_packages"; declare -f guest_build; } | sha256sum | cut -c1-12)
  if [[ ! -d $cache/guest-$key ]]; then
    mkdir -p "$cache"
    work=$(mktemp -d "$cache/building.XXXXXX")
    trap 'rm -rf --one-file-system "$work"' EXIT
    chmod 755 "$work"
    guest_sources >"$work/sources.list"
    # shellcheck disable=SC2016
    mmdebstrap --quiet --variant=apt --include="$guest_packages" \
      --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
      --dpkgopt=path-exclude=/lib/modules/\*/kernel/{sound,drivers/{gpu,media,infiniband,scsi,net/{wireless,ethernet}}}/\* \
      --setup-hook='mkdir -p "$1"/etc/initramfs-tools/conf.d "$1"/usr/share/initramfs-tools/modules.d' \
      --setup-hook='printf "%s\n" MODULES=list COMPRESS=gzip >"$1/etc/initramfs-tools/conf.d/guest"' \
      --setup-hook='printf "%s\n" virtio_pci virtio_blk ext4 crc32c >"$1/usr/share/initramfs-tools/modules.d/guest"' \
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
    chroot "$work/root" systemctl --quiet disable docker.service podman-{restart,auto-update}.service ssh.service \
      apt-daily{,-upgrade}.timer
    mkdir -p "$work/root/etc/docker" "$work/guest"
    echo '{"bridge": "none", "iptables": false}' >"$work/root/etc/docker/daemon.json"
    echo guest >"$work/root/etc/hostname"
    : >"$work/root/etc/resolv.conf"

    cp -L "$work/root/vmlinuz" "$work/root/initrd.img" "$work/root/var/lib/dpkg/status" "$work/guest/"
    mke2fs -q -t ext4 -d "$work/root" "$work/guest/root.img" 3G >&2 || exit
    mv -T "$work/guest" "$cache/guest-$key" || exit
  fi
  echo "$cache/guest-$key"
)

guest_check() {
  ((EUID == 0)) || { echo "SKIPPED: building a guest needs root; run this with sudo" && exit 77; }
  [[ $(uname -m) == x86_64 ]] || { echo "SKIPPED: the guest is built for x86-64; run this on such a machine" && exit 77; }
  lab_need qemu-system-x86_64:qemu-system-x86 mmdebstrap:mmdebstrap mke2fs:e2fsprogs ip:iproute2
  lab_check_image
}

# Sets guest_qemu to the command that boots the guest in that folder. Add its two disks and its two serial ports:
# the kernel writes to the first, and the second disk's script `run` to the second.
guest_command() { # FOLDER [KERNEL-ARGUMENT...]
  local unit boot="root=/dev/vda rw console=ttyS0 quiet fsck.mode=skip ${*:2}"
  boot+=' mitigations=off apparmor=0 cryptomgr.notests init_on_alloc=0 audit=0 nowatchdog'
  # Code that is always at the same address is translated once, and the TSC is read without a trip to a device.
  boot+=' norandmaps tsc=reliable'
  # After a suspend the machine cannot switch itself off, and the kernel's panic at that must end QEMU.
  boot+=' panic=-1'
  # Emulated, a boot is mostly spent on devices that the tests never use.
  for unit in systemd-udev-trigger serial-getty@ttyS0 getty-static getty@tty1 e2scrub_reap \
    modprobe@{drm,fuse,dm_mod,efi_pstore,configfs,loop}; do
    boot+=" systemd.mask=$unit.service"
  done
  # Always emulated: /dev/kvm can exist, as in some nested machines, and yet never boot a guest.
  # One CPU: with two, QEMU 7.2 can keep a stale translation of code that the kernel patches, and both then hang.
  # shellcheck disable=SC2034,SC2054
  guest_qemu=(qemu-system-x86_64 -machine q35,accel=tcg -smp 1 -m 2048 -nodefaults -display none -no-reboot
    -kernel "$1/vmlinuz" -initrd "$1/initrd.img" -append "$boot")
}
