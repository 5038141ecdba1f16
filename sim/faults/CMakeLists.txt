wattle_library(faults
  SOURCES checks.cpp mischief.cpp trial.cpp world.cpp world_hosts.cpp world_moves.cpp
  PUBLIC wattle_agent_store wattle_coordinator_store)
