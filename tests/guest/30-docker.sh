# shellcheck shell=bash
# Docker on cgroup v2, across a reload of systemd
# needs: test-agent_guest

use_engine docker
WATTLE_TEST_ENGINE=docker run_cases test-agent_guest -d
