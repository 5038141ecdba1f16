target_sources(wattle_coordinator_daemon PRIVATE endpoint.cpp overview.cpp page.cpp store_figures.cpp survey.cpp)
target_link_libraries(wattle_coordinator_daemon PRIVATE wattle_http wattle_metrics)
