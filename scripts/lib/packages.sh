# shellcheck shell=bash
# shellcheck disable=SC2034
# The Debian 12 packages that the scripts need, and a way to install those that are missing.

build_packages=(g++ cmake ninja-build pkg-config ccache cppzmq-dev libcgroup-dev libcli11-dev libcpp-httplib-dev
  libeigen3-dev libexpected-dev libfmt-dev libprotobuf-dev libsodium-dev libspdlog-dev libsqlite3-dev
  libsystemd-dev libtomlplusplus-dev libzmq3-dev nlohmann-json3-dev protobuf-compiler
  zlib1g-dev clang-14 bpftool libbpf-dev libssl-dev)
trainer_packages=(libtorch-dev libopenblas0-openmp)
demo_packages=(podman runc busybox-static openipmi ipmitool jq)
deb_packages=(debhelper dpkg-dev make)
rpm_packages=(rpm)
test_packages=(doctest-dev libbenchmark-dev librapidcheck-dev clang-format clang-22 clang-tidy-22 shellcheck iproute2
  prometheus docker-registry qemu-system-x86 mmdebstrap e2fsprogs prometheus-cpp-dev openssl python3 flake8 mypy tmux
  "${deb_packages[@]}" "${rpm_packages[@]}" lintian)

install_packages() { # PACKAGE...
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. The equivalents of these are needed: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One broken source among many is no reason to stop.
  "${as_root[@]}" apt-get update --quiet >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --quiet --yes --no-install-recommends "${missing[@]}" >&2 || return

  # Debian starts these servers when it installs them. The tests want only their programs.
  [[ -d /run/systemd/system ]] || return 0
  for package in "${missing[@]}"; do
    case $package in
      prometheus | docker-registry) "${as_root[@]}" systemctl disable --now "$package.service" >&2 || true ;;
    esac
  done
}
