# shellcheck shell=bash
# a task moves by a stop and a start on Docker
# needs: test-moves

use_engine docker
run_cases test-moves --no-skip --test-case='docker:*'
