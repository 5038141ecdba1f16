target_sources(wattle_cli PRIVATE wake.cpp waking.cpp)
target_link_libraries(wattle_cli PRIVATE wattle_switches)
