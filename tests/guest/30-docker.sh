# shellcheck shell=bash
# Docker on cgroup v2
# needs: test-agent_guest

use_engine docker
# Those in which the engines differ. The rest run on Podman outside the guest, or in scripts/test-machines.
cases='*collected*,*followed*,*cannot start*'
if everything; then cases='*'; fi
WATTLE_TEST_ENGINE=docker run_cases test-agent_guest --test-case="$cases"
