# shellcheck shell=bash
# shellcheck disable=SC2034
# The packages of Debian 12 and 13 that the scripts need, and a way to install those that are missing.

build_packages=(g++ cmake ninja-build pkg-config ccache cppzmq-dev libcgroup-dev libcli11-dev libcpp-httplib-dev
  libeigen3-dev libexpected-dev libfmt-dev libprotobuf-dev libsodium-dev libspdlog-dev libsqlite3-dev
  libsystemd-dev libtomlplusplus-dev libzmq3-dev nlohmann-json3-dev protobuf-compiler
  zlib1g-dev clang bpftool libbpf-dev libssl-dev libpq-dev)
# For a cross-build: the same tools, and arm64's version of each library that is more than headers.
arm64_packages=(crossbuild-essential-arm64 pkgconf:arm64)
for package in "${build_packages[@]}"; do
  case $package in
    libcli11-dev | libeigen3-dev | libexpected-dev | nlohmann-json3-dev) arm64_packages+=("$package") ;;
    *) arm64_packages+=("${package/%-dev/-dev:arm64}") ;;
  esac
done
trainer_packages=(libtorch-dev libopenblas0-openmp)
demo_packages=(podman runc busybox-static openipmi ipmitool jq)
deb_packages=(debhelper dpkg-dev make)
rpm_packages=(rpm)
test_packages=(doctest-dev libbenchmark-dev librapidcheck-dev clang-format clang-22 clang-tidy-22 shellcheck iproute2
  prometheus docker-registry qemu-system-x86 mmdebstrap e2fsprogs prometheus-cpp-dev openssl python3 flake8 mypy tmux
  stress-ng qemu-utils openssh-client dropbear-bin docker-compose iptables postgresql libclang-rt-22-dev
  zsh fish bash-completion mandoc "${deb_packages[@]}" "${rpm_packages[@]}" lintian)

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
      prometheus | docker-registry | postgresql) "${as_root[@]}" systemctl disable --now "$package.service" >&2 || true ;;
    esac
  done
}
