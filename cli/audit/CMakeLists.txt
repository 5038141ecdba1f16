target_sources(wattle_cli PRIVATE
  audit.cpp cluster_top.cpp cluster_view.cpp console.cpp findings.cpp host_watch.cpp live_view.cpp
  local_options.cpp screen.cpp top.cpp workload.cpp)
