#!/usr/bin/env bash
# Test hosts on one machine, made of real parts, all kept in one folder: LAB below, an absolute path.
# Source this file, or call one function as `scripts/lib/lab.sh FUNCTION ARGUMENT...`.
#
#   lab_check                          fails, saying why and what to do, if containers cannot run here
#   lab_check_bmc                      the same for simulated BMCs, which need no root
#   lab_engine_start LAB               starts a private Podman service with the image localhost/wattle-demo
#                                      (busybox and `burn CPU-SECONDS [THREADS]`), and prints its socket.
#                                      Give agents `[engine] network = "none"`: the API's default is a bridge
#   lab_podman LAB ARGUMENT...         runs podman on that service's containers
#   lab_cgroup LAB [NAME]              prints a cgroup parent for a host; the teardown removes it
#   lab_bmc_start LAB NAME COMMAND...  starts a BMC whose power runs COMMAND as the process NAME, and prints
#                                      its UDP port on 127.0.0.1. It starts off. Its user is "wattle", and
#                                      the password is in LAB/NAME.password. With LAB_BMC_IN_BAND, it also
#                                      answers a QEMU guest on that TCP port
#   lab_power LAB NAME on|off|soft|status   works that BMC through ipmitool
#   lab_start LAB NAME COMMAND...      runs a process in the background, with its output in LAB/NAME.log
#   lab_pid LAB NAME                   prints its id, or fails if it does not run
#   lab_stop LAB NAME [SIGNAL]         ends it, and waits for that
#   lab_teardown LAB                   ends and removes all of the above, any labs LAB/NAME.lab, and the folder

lab_script=$(realpath "${BASH_SOURCE[0]}")
lab_built_image=${lab_script%/*}/image.tar # For a machine without a compiler, such as the guest of scripts/test-guest.
lab_image=localhost/wattle-demo
lab_bmc_user=wattle

lab_fail() { # WHAT CURE
  echo "$1; $2" >&2
  return 1
}

lab_until() { # SECONDS COMMAND...
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.05
  done
}

lab_need() { # PROGRAM:PACKAGE...
  local each missing=()
  for each; do command -v "${each%%:*}" >/dev/null || missing+=("${each#*:}"); done
  ((${#missing[@]} == 0)) || lab_fail "missing here: ${missing[*]}" "run apt-get install ${missing[*]}"
}

lab_check_bmc() { lab_need ipmi_sim:openipmi ipmitool:ipmitool; }

lab_check_image() {
  lab_need busybox:busybox-static cc:gcc || return
  ! ldd "$(command -v busybox)" &>/dev/null ||
    lab_fail "busybox is not a static program" "run apt-get install busybox-static"
}

lab_check() {
  ((EUID == 0)) || lab_fail "containers with CPU limits need root" "run this with sudo" || return
  lab_need podman:podman runc:runc || return
  [[ -e $lab_built_image ]] || lab_check_image || return
  local privileged="use a real or virtual machine, or a container started with --privileged"
  unshare --mount --pid --net --fork true 2>/dev/null ||
    lab_fail "containers cannot run here, since namespaces cannot be made" "$privileged" || return
  [[ -w /sys/fs/cgroup/cpu/cgroup.procs ]] ||
    { [[ -w /sys/fs/cgroup/cgroup.procs ]] && grep -qw cpu /sys/fs/cgroup/cgroup.controllers; } ||
    lab_fail "containers cannot be limited here, since the cpu cgroup is missing or read-only" "$privileged"
}

# The mark is what allows the teardown to delete the folder.
lab_open() { # LAB
  [[ $1 == /?* ]] || lab_fail "\"$1\" is not an absolute path" "give the full path of a fresh folder" || return
  mkdir -p "$1/.lab"
}

# Ids are reused, so a process is known by its id and its start time. A zombie counts as ended.
lab_birth() { # PID
  local stat fields
  { stat=$(<"/proc/$1/stat"); } 2>/dev/null || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]:-Z} != Z ]] && echo "${fields[19]}"
}

lab_pid() { # LAB NAME
  local pid birth
  { read -r pid birth <"$1/.lab/$2.pid"; } 2>/dev/null && [[ -n $birth && $(lab_birth "$pid") == "$birth" ]] &&
    echo "$pid"
}

lab_ended() { ! lab_pid "$@" >/dev/null; }

lab_start() { # LAB NAME COMMAND...
  lab_open "$1" || return
  lab_ended "$1" "$2" || return 0
  # In a session of its own, Ctrl-C reaches only the caller, which then ends things in order.
  (
    trap '' INT TERM HUP # It must not be started without being recorded.
    for path in /proc/"$BASHPID"/fd/*; do
      fd=${path##*/}
      ((fd <= 2)) || exec {fd}>&-
    done
    setsid env --default-signal "${@:3}" &
    echo "$! $(lab_birth $!)" >"$1/.lab/$2.pid"
  ) </dev/null >>"$1/$2.log" 2>&1
}

lab_signal() { # LAB NAME SIGNAL
  local pid
  if pid=$(lab_pid "$1" "$2"); then kill "-$3" "$pid" 2>/dev/null || true; fi
}

lab_stop() { # LAB NAME [SIGNAL]
  lab_signal "$1" "$2" "${3:-TERM}"
  lab_until 10 lab_ended "$1" "$2" && return 0 # In a trap, a bare return gives the status from before it.
  lab_signal "$1" "$2" KILL
  lab_until 30 lab_ended "$1" "$2"
}

lab_cgroup() { # LAB [NAME]
  local hash
  hash=$(sha256sum <<<"$1")
  echo "/wattle-lab-${hash:0:12}${2:+/$2}"
}

lab_podman() { # LAB ARGUMENT...
  CONTAINERS_CONF=$1/engine/containers.conf CONTAINERS_STORAGE_CONF=$1/engine/storage.conf \
    CONTAINERS_REGISTRIES_CONF=$1/engine/registries.conf TMPDIR=$1/engine/tmp podman "${@:2}"
}

lab_engine_configure() { # FOLDER
  local files processes
  files=$(ulimit -Hn) processes=$(ulimit -Hu)
  [[ $files != unlimited ]] && ((files < 4096)) || files=4096
  [[ $processes != unlimited ]] && ((processes < 4096)) || processes=4096
  mkdir -p "$1/tmp" "$1/networks"
  : >"$1/registries.conf"
  # vfs works on every file system, and the image is small.
  cat >"$1/storage.conf" <<CONF
[storage]
driver = "vfs"
graphroot = "$1/root"
runroot = "$1/run"
CONF
  # crun refuses hybrid cgroups, and Podman's own ulimits may be above what this machine allows.
  cat >"$1/containers.conf" <<CONF
[containers]
netns = "none"
log_driver = "k8s-file"
default_ulimits = ["nofile=$files:$files", "nproc=$processes:$processes"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
events_logfile_path = "$1/events"
lock_type = "file"
# The monitor of an exec would otherwise linger for five minutes.
exit_command_delay = 5
# A short image name must not send Podman to a public registry.
compat_api_enforce_docker_hub = false
tmp_dir = "$1/tmp"
image_copy_tmp_dir = "$1/tmp"
[network]
network_config_dir = "$1/networks"
CONF
}

# Makes FOLDER, and FOLDER.tar of it.
lab_image_tar() { # FOLDER
  local root=$1 applet
  install -d -m 755 "$root" "$root/bin" && install -d -m 1777 "$root/tmp" || return
  install -m 755 "$(command -v busybox)" "$root/bin/busybox" || return
  for applet in sh cat cp date dd echo env false grep head hostname id ls mkdir nc printf rm seq sleep tail test \
    touch tr true wc yes; do
    ln -s busybox "$root/bin/$applet"
  done
  cc -O1 -static -pthread -s -o "$root/bin/burn" "${lab_script%/*}/burn.c" && chmod 755 "$root/bin/burn" || return
  tar -C "$root" -cf "$root.tar" .
}

lab_image_build() { # LAB
  local archive=$lab_built_image
  [[ -e $archive ]] || { archive=$1/engine/image.tar && lab_image_tar "$1/engine/image"; } || return
  # An import leaves a note in a cache under /var/lib that no setting moves, so it gets a /var/lib of its own.
  # shellcheck disable=SC2016
  unshare --mount bash -c '[[ $2 == /var/lib/* ]] || mount -t tmpfs none /var/lib && exec "$0" "$@"' \
    "$lab_script" lab_podman "$1" import --quiet --change 'ENV PATH=/bin' "$archive" "$lab_image" >/dev/null
}

lab_engine_start() { # LAB
  local socket=$1/engine/podman.sock
  lab_open "$1" || return
  ((${#1} <= 39)) || lab_fail "Podman cannot work in a path as long as $1" "set TMPDIR=/tmp" || return
  if [[ ! -d $1/engine ]]; then
    lab_cgroup_folders /libpod_parent | grep -q . || touch "$1/.lab/made-libpod-parent"
    lab_engine_configure "$1/engine" && lab_image_build "$1" || return
  fi
  if lab_ended "$1" engine; then rm -f "$socket"; fi
  lab_start "$1" engine "$lab_script" lab_engine_serve "$1" || return
  lab_until 60 test -S "$socket" ||
    lab_fail "Podman's service does not start: $(tail -n 3 "$1/engine.log")" "check that podman info works" || return
  echo "$socket"
}

lab_engine_serve() { # LAB
  # shellcheck disable=SC2317
  podman() { exec podman "$@"; }
  cd "$1/engine" || return # conmon leaves a file called oom in the current folder.
  lab_podman "$1" system service --time 0 "unix://$1/engine/podman.sock"
}

lab_udp_port() { # PID
  local address inode
  while read -r _ address _ _ _ _ _ _ _ inode _; do
    if [[ $address == 0100007F:* && -n $(find "/proc/$1/fd" -lname "socket:\[$inode\]" 2>/dev/null) ]]; then
      echo $((16#${address#*:}))
      return
    fi
  done </proc/net/udp
  return 1
}

# A full sensor record: watts = (M * raw + B * 10^low nibble) * 10^high nibble of EXPONENTS.
lab_bmc_sensor() { # NUMBER NAME UNIT RAW M B EXPONENTS
  echo "sensor_add 0x20 0 $1 3 1"
  echo "sensor_set_value 0x20 0 $1 $4 0"
  echo "sensor_set_event_support 0x20 0 $1 enable scanning none$(printf ' %015d' 0 0 0 0)"
  echo "main_sdr_add 0x20 0 0 0x51 1 $((43 + ${#2})) 0x20 0 $1 7 1 0x7f 0x40 3 1 0 0 0 0 0 0 0 $3 0 0" \
    "$(($5 & 255)) $((($5 >> 8 & 3) << 6)) $(($6 & 255)) $((($6 >> 8 & 3) << 6)) 0 $7" \
    "0 0 0 0 255 0 0 0 0 0 0 0 0 0 0 0 0 $((0xc0 + ${#2}))$(printf %s "$2" | od -An -w32 -tu1)"
}

# Commands for an ipmi_sim that lacks DCMI and lists four sensors. The one of the whole host reads 168 W.
lab_bmc_with_sensors() {
  printf '%s\n' 'mc_setbmc 0x20' 'mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x83 0x1291 0xf02'
  lab_bmc_sensor 1 'Inlet Temp' 1 24 1 0 0
  lab_bmc_sensor 2 'CPU1 Power' 6 45 1 0 0
  lab_bmc_sensor 3 'PS1 Input' 6 30 3 0 0
  lab_bmc_sensor 4 'Pwr Consumption' 6 60 300 -12 0xe2
  echo 'mc_enable 0x20'
}

lab_bmc_start() { # LAB NAME COMMAND...
  local folder=$1/.lab/$2.bmc password pid
  lab_open "$1" && install -d -m 700 "$folder" || return
  password=$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')
  (umask 077 && echo "$password" >"$1/$2.password")
  printf '%s\0' "${@:3}" >"$folder/command"
  printf '#!/usr/bin/env bash\nexec %q lab_chassis %q %q "$@"\n' "$lab_script" "$1" "$2" >"$folder/chassis"
  chmod +x "$folder/chassis"
  cat >"$folder/lan.conf" <<CONF
name "$2"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 0
  priv_limit admin
  allowed_auths_callback md5
  allowed_auths_user md5
  allowed_auths_operator md5
  allowed_auths_admin md5
  guid $password$password
endlan
chassis_control "./chassis"
${LAB_BMC_IN_BAND:+serial 15 127.0.0.1 $LAB_BMC_IN_BAND codec VM}
user 2 true "$lab_bmc_user" "$password" operator 10 md5
CONF
  lab_bmc_with_sensors >"$folder/commands"
  lab_start "$1" "$2.bmc" env -C "$folder" ipmi_sim -n -p -c lan.conf -f commands -s . || return
  { pid=$(lab_pid "$1" "$2.bmc") && lab_until 30 lab_udp_port "$pid" >"$folder/port"; } ||
    lab_fail "ipmi_sim does not start: $(tail -n 3 "$1/$2.bmc.log")" "check the openipmi package" || return
  cat "$folder/port"
}

# What ipmi_sim calls. It waits for this, so nothing here waits for the host.
lab_chassis() { # LAB NAME get|set ITEM [VALUE]
  local command
  case "${*:3}" in
    'get power') if lab_ended "$1" "$2"; then echo power:0; else echo power:1; fi ;;
    'set power 1')
      mapfile -d '' command <"$1/.lab/$2.bmc/command"
      # The lock orders this against the start of a teardown.
      { flock 9 && [[ ! -e $1/.lab/closing ]] && lab_start "$1" "$2" "${command[@]}"; } 9<"$1/.lab"
      ;;
    'set power 0') lab_signal "$1" "$2" KILL ;;
    'set shutdown 1') lab_signal "$1" "$2" TERM ;;
    *) return 1 ;;
  esac
}

# The teardown waits for the lock, since ipmitool would go on asking a BMC that has gone.
lab_power() { # LAB NAME on|off|soft|status
  { flock --shared 9 && [[ ! -e $1/.lab/closing ]] &&
    ipmitool -I lanplus -C 3 -L OPERATOR -H 127.0.0.1 -p "$(<"$1/.lab/$2.bmc/port")" -U "$lab_bmc_user" \
      -f "$1/$2.password" chassis power "$3"; } 9>>"$1/.lab/calls"
}

# The group's folders in each hierarchy, children first.
lab_cgroup_folders() { # GROUP
  local top
  for top in /sys/fs/cgroup"$1" /sys/fs/cgroup/*"$1"; do
    if [[ -d $top ]]; then find "$top" -depth -type d 2>/dev/null || true; fi
  done
}

lab_cgroups_remove() { # LAB
  local folder pid
  while read -r folder; do
    rmdir "$folder" 2>/dev/null && continue
    while read -r pid; do ((pid <= 0)) || kill -KILL "$pid"; done <"$folder/cgroup.procs"
  done < <(lab_cgroup_folders "$(lab_cgroup "$1")") 2>/dev/null
  [[ -z $(lab_cgroup_folders "$(lab_cgroup "$1")") ]]
}

# Each container's monitor, and the cleanup that it starts last, name the engine's folder.
lab_engine_quiet() { # LAB
  # shellcheck disable=SC2062
  ! grep -qsaF --file=- /proc/[0-9]*/cmdline <<<"$1/engine/"
}

lab_engine_remove() { # LAB
  local folder
  lab_podman "$1" rm --all --force --time 0 &>/dev/null || lab_podman "$1" rm --all --force --time 0 >/dev/null
  lab_until 30 lab_engine_quiet "$1" || return 1
  findmnt --list --noheadings --output TARGET | sort -r | while read -r folder; do
    [[ $folder != "$1"/engine/* ]] || umount --lazy "$folder"
  done
  # Podman puts containers without a parent here. Only empty groups can be removed.
  if [[ -e $1/.lab/made-libpod-parent ]]; then
    rmdir /sys/fs/cgroup/{,*/}libpod_parent{/conmon,} 2>/dev/null || true
  fi
}

lab_teardown() { # LAB
  [[ $1 == /?* && -d $1/.lab ]] || return 0
  local file name status=0
  flock "$1/.lab" touch "$1/.lab/closing" || true
  flock --wait 30 "$1/.lab/calls" true || true
  # The engine goes last, since agents use it as they stop.
  for file in "$1"/.lab/*.bmc.pid; do lab_stop "$1" "$(basename "$file" .pid)" KILL || status=1; done
  for file in "$1"/.lab/*.pid; do
    name=$(basename "$file" .pid)
    [[ $name == engine ]] || lab_stop "$1" "$name" || status=1
  done
  for file in "$1"/*.lab; do lab_teardown "$file" || status=1; done
  lab_stop "$1" engine || status=1
  if [[ -d $1/engine ]]; then lab_engine_remove "$1" || status=1; fi
  lab_until 30 lab_cgroups_remove "$1" || status=1
  rm -rf --one-file-system "$1" || status=1
  ((status == 0)) || lab_fail "some of $1 is left" "look for its processes, mounts and the cgroup $(lab_cgroup "$1")"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  set -uo pipefail
  [[ ${1:-} == lab_* ]] && declare -F "$1" >/dev/null ||
    lab_fail "usage: $0 FUNCTION ARGUMENT..." "the functions are listed at the top of that file" || exit 2
  "$@"
fi
