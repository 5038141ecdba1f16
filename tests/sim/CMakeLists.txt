wattle_test(sim
  SOURCES
    blindness_test.cpp
    episode_test.cpp
    learned_test.cpp
    planner_test.cpp
    simulated_agent_test.cpp
    simulation_test.cpp
    trial_test.cpp
  LINK wattle_sim wattle_faults wattle_inputs)
