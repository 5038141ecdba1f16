# shellcheck shell=bash
# a task moves between two Podman stores, and goes on from its count
# needs: test-moves

run_cases test-moves --no-skip --test-case='checkpoint:*'
