# shellcheck shell=bash
# eBPF counts on cgroup v2
# needs: test-ebpf

if everything; then
  use_engine podman
  WATTLE_TEST_ENGINE=podman run_cases test-ebpf
else
  run_cases test-ebpf --test-case-exclude='two containers*'
fi
