#!/usr/bin/env bash
# What scripts/test-systems runs in a clone in its root for cross-builds. The argument is the folder for results.
set -euo pipefail
[[ $PWD == /usr/src/wattle ]] || { echo "run scripts/test-systems, not this" >&2 && exit 2; }
# shellcheck source=scripts/lib/packages.sh
source scripts/lib/packages.sh

dpkg --add-architecture arm64
scripts/build --arm64
scripts/package --no-trainer --build build-arm64

install_packages podman runc busybox-static qemu-user mount
for package in build-arm64/packages/*_arm64.deb; do dpkg-deb --extract "$package" build-arm64/unpacked; done
tests/systems/smoke.sh build-arm64/unpacked/usr/bin "$1" qemu-aarch64

# BPF code is the same for both processors, so this kernel can check it. The programs go with the mount.
if [[ -e /sys/kernel/btf/vmlinux ]]; then
  mount --mkdir -t bpf bpf /run/bpf
  bpftool prog loadall build-arm64/ebpf/counters.bpf.o /run/bpf/wattle
  echo "smoke: the cross-built eBPF programs load into this machine's kernel"
fi
