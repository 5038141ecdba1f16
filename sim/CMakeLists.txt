wattle_library(sim_world SOURCES fleet.cpp PUBLIC wattle_core)

wattle_library(sim
  SOURCES
    episode.cpp
    ledger.cpp
    machine.cpp
    running_jobs.cpp
    schedule.cpp
    simulated_agent.cpp
    simulated_host.cpp
    simulation.cpp
  PUBLIC wattle_agent_logic wattle_coordinator_logic wattle_sim_world)
add_subdirectory(inputs)
add_subdirectory(exec)
add_subdirectory(faults)
