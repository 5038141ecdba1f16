# shellcheck shell=bash
# Podman on cgroup v2, across a reload of systemd
# needs: test-agent_guest

use_engine podman
# Podman runs the other cases outside the guest.
WATTLE_TEST_ENGINE=podman run_cases test-agent_guest --test-case='*limit*,*collected*' -d
