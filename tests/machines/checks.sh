# shellcheck shell=bash
# shellcheck disable=SC2016
# What the steps of scripts/test-machines share.

image=localhost/wattle-demo

everything() { [[ -v WATTLE_TEST_ALL ]]; }

same() { # WHAT GOT EXPECTED
  [[ $2 == "$3" ]] || { echo "$1 is \"$2\", not \"$3\"" >&2 && return 1; }
}

contains() { # TEXT PART
  [[ $1 == *"$2"* ]] || { echo "\"$2\" is not in: $1" >&2 && return 1; }
}

refused() { # COMMAND...
  if "$@"; then echo "this should have failed: $*" >&2 && return 1; fi
}

eventually() { # COMMAND...
  local deadline=$((SECONDS + 180))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { "$@" || echo "this never came true: $*" >&2; return 1; }
    sleep 1
  done
}

apt_on() { # MACHINE ARGUMENTS
  on "$1" "DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 $2 >/run/apt.log 2>&1 || ! cat /run/apt.log"
}

property() { on "$1" "systemctl show --value --property $3 $2"; } # MACHINE UNIT NAME

# The packaged file, with no comments, gives way to this.
configure_agent() { # TOML
  on node 'cat >/etc/wattle/agent.toml' <<<"metrics = '127.0.0.1:9742'"$'\n'"$1"
}

reload_agent() { # TOML
  local count='journalctl --quiet -u wattle-agent WATTLE_EVENT=reloaded | wc -l' before
  before=$(on node "$count")
  configure_agent "$1"
  on node 'systemctl reload wattle-agent'
  eventually on node "((\$($count) > $before))"
}

# Prints the value of each of the agent's series that match.
metric() { on node 'busybox wget -qO- http://127.0.0.1:9742/metrics' | awk -v series="^$1" '$0 ~ series { print $NF }'; }
metric_above() { awk -v least="$2" '$1 > least { found = 1 } END { exit !found }' <<<"$(metric "$1")"; }

# Prints the path of the container's cpu.max: the one next to its processes, which under crun is a level down.
limit_file() { # ENGINE NAME
  on node "echo /sys/fs/cgroup\$(cut -d: -f3 /proc/\$($1 inspect --format '{{.State.Pid}}' $2)/cgroup)/cpu.max"
}
quota() { on node "cut -d ' ' -f 1 $1"; }
quota_is() { same "the quota in $1" "$(quota "$1")" "$2"; }

ask() { on head "wattle $1 --json" | jq --exit-status --raw-output "$2"; } # COMMAND FILTER
host_is() { same "the state of node" "$(ask hosts '.[0].state')" "$1"; }

# An idle service, which its label lets the agent cut from its owner's 0.7 cores to 0.1.
run_labelled() { # NAME
  on node "docker run --detach --network none --name $1 --cpus 0.7 --label wattle.cores.min=0.1 $image sleep 9999" >/dev/null
}
