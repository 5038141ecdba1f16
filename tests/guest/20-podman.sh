# shellcheck shell=bash
# Podman on cgroup v2, across a reload of systemd
# needs: test-agent_guest

use_engine podman
# Podman runs all of these outside the guest too, and here it is slow.
cases='*decision*,*collected*'
if everything; then cases='*'; fi
WATTLE_TEST_ENGINE=podman run_cases test-agent_guest --test-case="$cases"
