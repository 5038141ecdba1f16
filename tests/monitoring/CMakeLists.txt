find_package(nlohmann_json REQUIRED)

wattle_library(monitoring_support SOURCES pages.cpp PUBLIC wattle_platform wattle_test_support)

wattle_test(monitoring SOURCES metrics_test.cpp alerts_test.cpp LINK wattle_monitoring_support wattle_agent_daemon)
wattle_test(monitoring_coordinator SOURCES coordinator_test.cpp top_test.cpp ../coordinator/rig.cpp ../coordinator/rig_moves.cpp
  LINK wattle_monitoring_support wattle_coordinator_daemon wattle_agent_logic wattle_cli nlohmann_json::nlohmann_json)
wattle_test(monitoring_system LABEL system SOURCES prometheus_test.cpp ../cluster/site.cpp
  LINK wattle_monitoring_support wattle_agent_host nlohmann_json::nlohmann_json)
add_dependencies(test-monitoring_system wattle wattle-agent wattle-coordinator)
