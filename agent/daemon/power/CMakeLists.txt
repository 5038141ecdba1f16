target_sources(wattle_agent_daemon PRIVATE
  commands.cpp last_word.cpp objections.cpp processes.cpp readiness.cpp relay.cpp sleep_watch.cpp users_work.cpp)
