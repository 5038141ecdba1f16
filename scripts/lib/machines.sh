# shellcheck shell=bash
# Two whole machines, made from the guest of guest.sh and reached by ssh: `head`, and `node`, which has a BMC.
# Call these in a network namespace of your own: the ports are fixed. The guests see its loopback as 10.0.2.2.

declare -A machines_ssh_port=([head]=2201 [node]=2202)
machines_bmc_port=2623

# Makes FOLDER a repository for apt, of these packages.
machines_repository() { # FOLDER PACKAGE-FILE...
  mkdir -p "$1"
  cp "${@:2}" "$1/"
  (cd "$1" && dpkg-scanpackages . >Packages 2>/dev/null)
}

# Fetches what the guest lacks for these packages, so that its apt can resolve them with no network.
machines_fetch_dependencies() { # GUEST FOLDER PACKAGE...
  local fetch=(apt-get -qq -o "Dir::State::status=$1/status" -o "Dir::Cache::archives=$2" -o APT::Sandbox::User=root
    -o Debug::NoLocking=1 --no-install-recommends --download-only install "${@:3}")
  mkdir -p "$2/partial"
  "${fetch[@]}" || { apt-get -qq update && "${fetch[@]}"; }
}

machines_start() { # LAB GUEST PAYLOAD-FOLDER
  local name
  machines_lab=$1
  ssh-keygen -q -t ed25519 -N '' -f "$1/key"
  cp "$1/key.pub" "$3/"
  mke2fs -q -t ext4 -d "$3" "$1/payload.img" 256M >/dev/null
  for name in head node; do
    qemu-img create -q -f qcow2 -F raw -b "$2/root.img" "$1/$name.qcow2"
    # shellcheck disable=SC2154
    guest_command "$2" wattle_test_machine "systemd.hostname=$name"
    guest_qemu+=(-uuid "$(</proc/sys/kernel/random/uuid)" -serial "file:$1/$name.console" -serial "file:$1/$name.boot"
      -drive "file=$1/$name.qcow2,if=virtio,cache=unsafe" -drive "file=$1/payload.img,format=raw,if=virtio,readonly=on"
      -device 'virtio-net-pci,netdev=net,romfile=')
    local network=user,id=net,ipv6=off,hostfwd=tcp:127.0.0.1:${machines_ssh_port[$name]}-:22
    if [[ $name == head ]]; then
      lab_start "$1" head "${guest_qemu[@]}" -netdev "$network,hostfwd=tcp:127.0.0.1:7420-:7420"
    else
      # QEMU needs `reconnect`: without it, the BMC connects before its interface exists.
      LAB_BMC_IN_BAND=$machines_bmc_port lab_bmc_start "$1" node "${guest_qemu[@]}" -netdev "$network" \
        -chardev "socket,id=bmc,host=127.0.0.1,port=$machines_bmc_port,reconnect=1" \
        -device ipmi-bmc-extern,id=bmc,chardev=bmc -device isa-ipmi-kcs,bmc=bmc >"$1/bmc-lan-port"
      lab_power "$1" node on &>"$1/power.log" || lab_fail "the BMC does not switch on" "$(<"$1/power.log")"
    fi
  done
}

# Runs a line of shell as root there.
on() { # head|node LINE
  timeout --foreground 10m ssh -F none -i "$machines_lab/key" -p "${machines_ssh_port[$1]}" -o BatchMode=yes \
    -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error -o KexAlgorithms=curve25519-sha256 \
    -o ConnectTimeout=30 -o ControlMaster=auto -o "ControlPath=$machines_lab/$1.ssh" -o ControlPersist=60 \
    root@127.0.0.1 "set -euo pipefail; $2"
}

machines_await() { # head|node
  lab_until 300 grep -qs 'machine: up' "$machines_lab/$1.boot" || lab_fail "$1 did not boot" "see its console"
}
