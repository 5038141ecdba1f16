target_sources(wattle_agent_daemon PRIVATE ../power.cpp)
