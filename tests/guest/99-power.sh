# shellcheck shell=bash
# what should keep the host on does, and then the agent powers it off through logind
# needs: test-agent_guest

use_engine podman
use_engine docker
# Only a clean shutdown stops this with a signal, and only the agent asks for one. The test never gets to exit.
trap 'grep -q "^guest: the agent is asked to power off" /run/power.log && ! grep -q ERROR: /run/power.log; exit $?' TERM
WATTLE_TEST_ENGINE=docker run_cases test-agent_guest --no-skip --test-case='logind*' | tee /run/power.log &
wait $! || true
sleep 5
exit 1
