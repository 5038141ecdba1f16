#!/usr/bin/env bash
# What scripts/test-systems runs in a clone in its root for cross-builds. The argument is the folder for results.
set -euo pipefail
[[ $PWD == /usr/src/wattle ]] || { echo "run scripts/test-systems, not this" >&2 && exit 2; }
# shellcheck source=scripts/lib/packages.sh
source scripts/lib/packages.sh

dpkg --add-architecture arm64
scripts/build --arm64
scripts/package --no-trainer --build build-arm64

install_packages podman runc busybox-static qemu-user
for package in build-arm64/packages/*_arm64.deb; do dpkg-deb --extract "$package" build-arm64/unpacked; done
tests/systems/smoke.sh build-arm64/unpacked/usr/bin "$1" qemu-aarch64
