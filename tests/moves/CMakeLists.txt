wattle_library(test_proxy SOURCES proxy.cpp PUBLIC wattle_platform wattle_test_support)

wattle_test(move_parts
  SOURCES logs_test.cpp transfer_test.cpp
  LINK wattle_coordinator_daemon wattle_test_proxy zmq)

# scripts/test-guest runs its cases with checkpoints, and those on Docker.
wattle_test(moves LABEL system SOURCES host_pair.cpp moves_test.cpp LINK wattle_http wattle_test_proxy wattle_test_site)
add_dependencies(test-moves wattle wattle-agent wattle-coordinator)
