#!/usr/bin/env bash
# Uses built or installed programs as a new user would: a simulation, then a job in a real container. Needs root.
# usage: tests/systems/smoke.sh BIN RESULTS [EMULATOR]
#   BIN       the folder of the programs
#   RESULTS   a folder for what the simulations write, to compare with another system's
#   EMULATOR  runs each program, if they are for another processor
set -euo pipefail
(($# == 2 || $# == 3)) || { sed -n '3,6s/^# //p' "$0" >&2 && exit 2; }
checkout=$(realpath "$(dirname "$0")/../..")
# shellcheck source=scripts/lib/lab.sh
source "$checkout/scripts/lib/lab.sh"

mkdir -p "$2"
bin=$(realpath "$1") results=$(realpath "$2") emulator=("${@:3}")
lab_check
lab=$(mktemp -d)
lab_open "$lab"
trap '(($? == 0)) || tail -n 20 "$lab"/*.log >&2 2>/dev/null || true; "$lab_script" lab_teardown "$lab"' EXIT
cd /

wattle() { timeout 5m "${emulator[@]}" "$bin/wattle" --socket "$lab/control.sock" "$@"; }
answers() { wattle --json "${@:2}" 2>/dev/null | jq --exit-status --slurp ".[0] | $1" >/dev/null; } # FILTER ARGUMENT...

expect() { # WHAT COMMAND...
  "${@:2}" || { echo "smoke: FAIL: $1" >&2 && exit 1; }
  echo "smoke: $1"
}

says_version() { # PROGRAM
  local version
  version=$(sed -n 's/^project(wattle VERSION \([0-9.]*\).*/\1/p' "$checkout/CMakeLists.txt")
  [[ $("${emulator[@]}" "$bin/$1" --version) == *" $version"* ]]
}

# The schedule has every limit that a policy chose, so it shows any difference in the network's forward pass.
simulates() { # NAME FILTER ARGUMENT...
  wattle simulate generate:small --seed 7 --json --schedule "$results/$1.csv" "${@:3}" >"$results/$1.json" &&
    jq --exit-status ".jobs > 0 and .energy_kwh > 0 and $2" "$results/$1.json" >/dev/null
}

trains() {
  timeout 5m "$bin/wattle-train" qmix --episodes 100 --output "$lab/weights" >"$lab/trainer.log" 2>&1 &&
    answers '.energy_kwh > 0' simulate generate:small --weights "$lab/weights"
}

loads_ebpf() {
  { wattle doctor --json --engine "$engine" || true; } | grep -q 'the programs load'
}

joins() {
  lab_start "$lab" coordinator "${emulator[@]}" "$bin/wattle-coordinator" --config "$lab/coordinator.toml" \
    --state-dir "$lab/coordinator" --socket "$lab/control.sock" --listen 127.0.0.1:0
  lab_until 60 answers .address status && (umask 077 && wattle host add node >"$lab/node.token" 2>"$lab/invitation.log") &&
    lab_start "$lab" agent "${emulator[@]}" "$bin/wattle-agent" --config "$lab/agent.toml" &&
    lab_until 60 answers '.state == "on"' explain node
}

# The container starts with its request, a fifth of a core, and works until it sees a higher limit.
is_resized() {
  wattle policy set slot 1s >/dev/null && wattle policy set scaling water-fill >/dev/null || return
  # shellcheck disable=SC2016
  wattle run --cpus 0.2 --memory 32m --time-limit 2m "$lab_image" sh -c 'cd /sys/fs/cgroup
    until set -- $(cat cpu.max || cat cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us) && [ $(($1 * 5)) -gt $2 ]; do
      burn 0.05
    done' >"$lab/resized.log" 2>&1
}

runs_job() {
  local output status=0
  # shellcheck disable=SC2016
  output=$(wattle run --cpus 0.2 --memory 32m "$lab_image" sh -c 'burn 0.1 && echo $((6 * 7)) && exit 3') || status=$?
  [[ $status == 3 && ${output##*$'\n'} == 42 ]]
}

for program in wattle wattle-agent wattle-coordinator; do expect "$program says its version" says_version $program; done
expect "QMIX resizes in a simulation" simulates qmix '.resizes > 0'
expect "tasks move in a simulation" simulates moves '.moves > 0' --scaling water-fill --migration rial --movable
[[ ! -e $bin/wattle-train ]] || expect "the trainer writes weights that a simulation can use" trains

engine=$(lab_engine_start "$lab")
: >"$lab/coordinator.toml"
cat >"$lab/agent.toml" <<CONF
state_dir = "agent"
[cluster]
token_file = "node.token"
[host]
cores = 0.5
memory = "1GiB"
cgroup_parent = "$(lab_cgroup "$lab" node)"
[engine]
socket = "$engine"
network = "none"
CONF

if ((${#emulator[@]} > 0)); then
  echo "SKIPPED: the agent's own loading of eBPF, since the emulator has no bpf system call"
elif [[ ! -e /sys/kernel/btf/vmlinux ]]; then
  echo "SKIPPED: eBPF, since this kernel has no BTF"
else
  expect "the eBPF programs load" loads_ebpf
fi
expect "an agent joins a coordinator" joins
expect "a job runs on $(podman --version), and gives its output and exit code" runs_job
expect "the agent raises the limit of a busy container" is_resized
