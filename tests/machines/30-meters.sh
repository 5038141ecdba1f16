# shellcheck shell=bash
# inside its sandbox the agent reads the BMC in band, and counts with eBPF by container
# shellcheck disable=SC2016,SC2154

eventually metric_above 'wattle_.*source="ipmi"' 0
contains "$(on node 'wattle sensors')" 168.0
same "eBPF" "$(metric wattle_ebpf_up)" 1

# Two busy threads share the one CPU, and a little talk crosses the container's own loopback.
on node "docker run --detach --network none --name talker $image sh -c \\
  'while :; do nc -l -p 9 >/dev/null & burn 0.1 2; seq 999 | nc 127.0.0.1 9; sleep 1; done'" >/dev/null
eventually metric_above 'wattle_container_cpu_wait_seconds_total.*"talker"' 0
eventually metric_above 'wattle_container_network_transmit_bytes_total.*"talker"' 3000
same "what the idle container sent" "$(metric 'wattle_container_network_transmit_bytes_total.*"web"')" 0
on node 'docker rm --force talker web' >/dev/null
