#!/usr/bin/env bash
# Installs, upgrades, removes and purges the packages in a throw-away Debian without systemd running, over a real
# container and a simulated BMC. What systemd adds is tested in the guest.
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"
# shellcheck source=scripts/lib/lab.sh
source "$source/scripts/lib/lab.sh"
# shellcheck source=scripts/lib/guest.sh
source "$source/scripts/lib/guest.sh"

[[ -v WATTLE_TEST_ALL ]] || skip "the packages' life without systemd takes minutes; run scripts/test --all"
why=$({ lab_check && lab_check_bmc && lab_need mmdebstrap:mmdebstrap rpmbuild:rpm; } 2>&1) || skip "$why"
root=$scratch/root lab=$scratch/lab
trap '"$lab_script" lab_teardown "$lab"; rm -rf --one-file-system "$scratch"' EXIT

# Mounts live only as long as the command, so that deleting the root never reaches this machine's files.
# shellcheck disable=SC2016
enter=(unshare --mount sh -ec 'for path in /dev /proc /sys "$1"; do mount --rbind "$path" "$0$path"; done
  shift; exec chroot "$0" "$@"' "$root" "$lab")
inside() { "${enter[@]}" env DEBIAN_FRONTEND=noninteractive LC_ALL=C "$@" 2>&1; }
apt() { said=$(inside apt-get --yes --no-install-recommends "$@"); }
must_apt() { apt "$@" || fail "apt-get $*: $said"; }
all_files() { find "$root"/{etc,usr,run,var/lib} \( -name dpkg -o -name apt -o -name mount \) -prune -o -print | sort; }
step() { echo "$SECONDS s: $1"; }

make_root() {
  local name needs=ipmitool,mount,rpm,systemd-standalone-sysusers
  chmod 755 "$scratch"
  mkdir -p "$lab"/{old,new}
  for name in wattle{,-agent,-coordinator}; do
    cp "$build/packages/$name"_*.deb "$lab/old/"
    needs+=,$(dpkg-deb --field "$lab/old/$name"_*.deb Depends | tr , '\n' | awk '!/\|/ { print $1 }' | paste -sd ,)
  done
  "$source/scripts/package" --build "$build" --no-trainer --no-lint --revision 2 --out "$lab/new" >/dev/null
  "$source/scripts/package" --build "$build" --no-trainer --rpm --out "$lab/rpm" >/dev/null
  guest_sources >"$scratch/sources.list"
  mmdebstrap --quiet --variant=apt --include="$needs" --dpkgopt=force-unsafe-io \
    "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$root" "$scratch/sources.list"
  mkdir -p "$root$lab"
}

quota() {
  local folder
  while read -r folder; do
    [[ $folder != *"$container" ]] || cat "$folder"/cpu.{cfs_quota_us,max} 2>/dev/null || true
  done < <(lab_cgroup_folders "$(lab_cgroup "$lab")")
}
is_resized() { [[ $(quota) != "$original" ]]; }

start_container() {
  socket=$(lab_engine_start "$lab")
  container=$(lab_podman "$lab" run --detach --cgroup-parent "$(lab_cgroup "$lab" alone)" --cpus 0.9 \
    --label wattle.cores.min=0.1 "$lab_image" sleep 1000)
  original=$(quota)
  has "the container's own limit" ^90000 "$original"
}

# An agent that sees only the lab's containers.
confined() { # NAME
  printf '%s\n' "engine = { socket = \"$socket\", network = \"none\" }" 'ebpf = false' \
    "host = { cgroup_parent = \"$(lab_cgroup "$lab" "$1")\", cores = 1, memory = \"256MiB\" }"
}

resize_by_hand() { # [SETTING]
  { echo "${1:-}" && confined alone; } >"$root/etc/wattle/agent.toml"
  lab_start "$lab" agent "${enter[@]}" wattle-agent
  lab_until 60 is_resized || fail "the agent resizes nothing: $(cat "$lab/agent.log")"
}

crash_with_a_limit_changed() { # [SETTING]
  resize_by_hand "$@"
  lab_stop "$lab" agent KILL
  check "a crash leaves the limit changed" is_resized
}

wattle() { "$build/bin/wattle" --socket "$lab/wattle.sock" "$@"; }
node_is() { [[ $(wattle hosts 2>/dev/null) =~ node1\ +$1\  ]]; }

# The host's agent runs outside the root.
start_cluster() {
  local port
  printf '%s\n' "socket = \"$lab/wattle.sock\"" 'listen = "127.0.0.1:0"' >"$root/etc/wattle/coordinator.toml"
  lab_start "$lab" coordinator "${enter[@]}" wattle-coordinator
  lab_until 30 wattle hosts &>/dev/null || fail "the coordinator does not start: $(cat "$lab/coordinator.log")"
  port=$(lab_bmc_start "$lab" node1 "$build/bin/wattle-agent" --config "$lab/node1.toml" --state-dir "$lab/node1")
  wattle host add node1 --ipmi "127.0.0.1:$port" --ipmi-user "$lab_bmc_user" --allow-power-off \
    --ipmi-password-file "$lab/node1.password" >"$lab/node1.token" 2>/dev/null
  {
    confined node1
    echo "cluster.token_file = \"$lab/node1.token\""
    echo 'power.shutdown = "command"'
    echo "power.shutdown_command = [\"$lab_script\", \"lab_power\", \"$lab\", \"node1\", \"soft\"]"
  } >"$lab/node1.toml"
  lab_power "$lab" node1 on &>/dev/null
  check "the host joins" lab_until 60 node_is on
}

step "making the root"
make_root
before=$(all_files)
start_container

step "a fresh install"
must_apt install "$lab"/old/*.deb
has "the coordinator's user" '^wattle:.*:/var/lib/wattle-coordinator:.*nologin' "$(inside getent passwd wattle)"
same "the folder for secrets" 'root 700' "$(inside stat -c '%U %a' /etc/wattle/credentials)"
for daemon in agent coordinator; do
  check "the $daemon is enabled" test -L "$root/etc/systemd/system/multi-user.target.wants/wattle-$daemon.service"
done
start_cluster

step "an upgrade keeps settings, limits and a disabled unit"
resize_by_hand '# mine'
rm "$root/etc/systemd/system/multi-user.target.wants/wattle-coordinator.service"
must_apt install "$lab"/new/*.deb
has "the upgrade" '^3 upgraded' "$said"
check "the operator's settings stay" grep -qx '# mine' "$root/etc/wattle/agent.toml"
check "the limit stays" is_resized
refute "a disabled unit stays so" test -L "$root/etc/systemd/system/multi-user.target.wants/wattle-coordinator.service"

step "removal stops an agent that was started by hand, before the upgrade"
must_apt remove wattle-agent
check "that agent has ended" lab_ended "$lab" agent
same "the limit" "$original" "$(quota)"
check "an agent outside the root runs on" lab_pid "$lab" node1 >/dev/null
check "the state stays" test -s "$root/var/lib/wattle-agent/agent.db"
lacks "the advice to a host that is alone" cluster "$said"

step "removal after a crash, with the state elsewhere and a broken configuration"
must_apt install "$lab"/new/wattle-agent_*.deb
crash_with_a_limit_changed $'\xef\xbb\xbfstate_dir = \'../../srv/my state\' # "there"\r'
echo '[broken' >>"$root/etc/wattle/agent.toml"
cp "$lab/node1/identity" "$root/srv/my state/"
must_apt remove wattle-agent
same "the limit" "$original" "$(quota)"
has "the word on that state" 'srv/my state stays' "$said"
has "the advice to a host of a cluster" 'wattle host remove' "$said"

step "a limit that cannot be restored keeps the package"
must_apt install "$lab"/new/wattle-agent_*.deb
crash_with_a_limit_changed
mkdir "$scratch/journal"
mv "$root"/var/lib/wattle-agent/limits.db* "$scratch/journal/"
seq 2000 >"$root/var/lib/wattle-agent/limits.db"
refute "the removal fails" apt purge wattle-agent
has "the cure" 'delete /var/lib/wattle-agent/limits.db' "$said"
same "the package" installed "$(inside dpkg-query --show --showformat "\${db:Status-Status}" wattle-agent)"
mv "$scratch"/journal/* "$root/var/lib/wattle-agent/"

step "purging the agent follows no link, and leaves the coordinator whole"
echo secret >"$root/etc/wattle/credentials/bmc"
ln -s /srv "$root/var/lib/wattle-agent/link"
must_apt purge wattle-agent
same "the limit" "$original" "$(quota)"
refute "the state is gone" test -e "$root/var/lib/wattle-agent"
refute "the configuration is gone" test -e "$root/etc/wattle/agent.toml"
check "what a link led to stays" test -s "$root/srv/my state/agent.db"
check "the coordinator's files stay" ls "$root"/etc/wattle/{coordinator.toml,credentials/bmc} >/dev/null
check "the coordinator still answers" node_is on

step "a host that is off can be woken after the coordinator's purge"
wattle host test-power node1 &>/dev/null || fail "the power test: $(wattle explain node1)"
wattle host off node1 &>/dev/null
check "the host goes off" lab_until 60 node_is off
has "what a running coordinator's removal says" 'wake them now: node1$' \
  "$(inside env WATTLE_SOCKET="$lab/wattle.sock" /usr/libexec/wattle/coordinator-removal)"
lab_stop "$lab" coordinator
must_apt purge wattle-coordinator
has "what a stopped coordinator's removal says" 'wake them now: node1' "$said"
has "the word on the operator's secret" '/etc/wattle/credentials/bmc stays' "$said"
same "what is left of the state" inventory.toml "$(ls -A "$root/var/lib/wattle-coordinator")"
has "the cure" '^1 on' "$(inside wattle wake --all)"
rm -r "$root"/{etc/wattle,var/lib/wattle-coordinator}

step "a purge crosses no mount, and a state folder may be a link"
must_apt install "$lab"/new/wattle-*.deb
mkdir -p "$root/var/lib/wattle-agent/disk"
ln -s '/srv/my state' "$root/var/lib/wattle-coordinator"
said=$(inside sh -c 'mount --bind /srv /var/lib/wattle-agent/disk && dpkg --purge wattle-agent wattle-coordinator') ||
  fail "$said"
has "the word on the mount" '/var/lib/wattle-agent stays' "$said"
check "the mounted and linked files stay" test -s "$root/srv/my state/agent.db"
rm -r "$root/var/lib/wattle-agent"

step "nothing is left"
must_apt install "$lab"/new/*.deb
mkdir -p "$root/var/lib/wattle-coordinator/logs"
crash_with_a_limit_changed
must_apt purge wattle wattle-agent wattle-coordinator
# The user stays, as is the custom, and adding it made these copies.
same "what is left" '' "$(comm -3 <(echo "$before") <(all_files) | grep -vE '/etc/(passwd|group|shadow|gshadow)-$' || true)"

step "the RPMs' scriptlets"
sed -i '/^wattle:/d' "$root"/etc/{passwd,group,shadow,gshadow}
said=$(inside rpm --install --nodeps "$lab"/rpm/*.rpm) || fail "$said"
check "the user is made" inside getent passwd wattle >/dev/null
crash_with_a_limit_changed
said=$(inside rpm --erase wattle wattle-agent wattle-coordinator) || fail "$said"
same "the limit" "$original" "$(quota)"
step "done"
