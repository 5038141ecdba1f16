target_sources(wattle_cli PRIVATE profile.cpp stress_plan.cpp)
