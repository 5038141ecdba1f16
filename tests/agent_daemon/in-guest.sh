#!/usr/bin/env bash
# What the guest of scripts/test-guest runs. If it fails, systemd cuts the guest's power.
set -euo pipefail
grep -q wattle_test_guest /proc/cmdline || { echo "run scripts/test-guest, not this" >&2 && exit 2; }

cp --no-clobber /payload/lib/* /usr/lib/x86_64-linux-gnu/ || true
systemctl start podman.socket docker.service

for engine in podman docker; do
  echo "guest: $("$engine" --version)"
  "$engine" import --change 'ENV PATH=/bin' - localhost/wattle-demo </payload/image.tar &>/dev/null
  # Podman runs the other cases outside the guest.
  cases='*'
  [[ $engine == docker ]] || cases='*limit*,*collected*'
  if WATTLE_TEST_ENGINE=$engine /payload/test-agent_guest --no-intro --no-colors --test-case="$cases"; then
    echo "guest: $engine passed"
  fi
done

# Only a clean shutdown stops this service with a signal, and only the agent asks for one.
trap 'echo "guest: logind is powering off"; exit 0' TERM
WATTLE_TEST_ENGINE=docker /payload/test-agent_guest --no-intro --no-colors --no-skip --test-case='logind*' &
wait $! || true
sleep 5
exit 1
