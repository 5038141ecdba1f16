wattle_test(sim
  SOURCES
    episode_test.cpp
    simulated_agent_test.cpp
    simulation_test.cpp
  LINK wattle_sim)
