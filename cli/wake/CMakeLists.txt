target_sources(wattle_cli PRIVATE wake.cpp)
