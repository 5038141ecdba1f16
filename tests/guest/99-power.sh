# shellcheck shell=bash
# what should keep the host on does, and then the agent powers it off through logind
# needs: test-agent_guest

use_engine podman
use_engine docker
# Only a clean shutdown stops this with a signal, and only the agent asks for one. The test never gets to exit.
# systemd signals any process that starts meanwhile too, so the verdict uses builtins alone.
# shellcheck disable=SC2317
verdict() {
  local log
  read -rd '' log </run/power.log || true
  [[ $log == *'guest: the agent is asked to power off'* && $log != *ERROR:* ]] || exit 1
  exit 0
}
trap verdict TERM
WATTLE_TEST_ENGINE=docker run_cases test-agent_guest --no-skip --test-case='logind*' | tee /run/power.log &
wait $! || true
sleep 5
exit 1
