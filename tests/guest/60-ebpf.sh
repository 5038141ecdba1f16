# shellcheck shell=bash
# eBPF counts on cgroup v2
# needs: test-ebpf

use_engine podman
WATTLE_TEST_ENGINE=podman run_cases test-ebpf -d
