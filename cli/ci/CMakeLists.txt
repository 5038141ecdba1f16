target_sources(wattle_cli PRIVATE api.cpp ci.cpp github.cpp gitlab.cpp poller.cpp runner_hooks.cpp)
target_link_libraries(wattle_cli PRIVATE wattle_http)
