wattle_library(sim
  SOURCES
    episode.cpp
    machine.cpp
    simulated_agent.cpp
  PUBLIC wattle_agent_logic)
add_subdirectory(traces)
