#!/usr/bin/env bash
# What scripts/test-systems runs in a clone in its Debian 13 root. The argument is the folder for results.
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source scripts/lib/packages.sh

scripts/build
scripts/package

install_packages podman runc busybox-static
for package in build/packages/*.deb; do dpkg-deb --extract "$package" build/unpacked; done
tests/systems/smoke.sh build/unpacked/usr/bin "$1"
