wattle_test(agent_power
  SOURCES readiness_test.cpp sleep_watch_test.cpp users_work_test.cpp
  LINK wattle_agent_daemon)

# These share the labs of other programs, which take seconds to start.
target_sources(test-agent_system PRIVATE hands_off_test.cpp last_word_test.cpp)
target_sources(test-cluster PRIVATE relay_test.cpp)
