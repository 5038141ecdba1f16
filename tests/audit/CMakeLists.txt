find_package(nlohmann_json REQUIRED)

wattle_test(audit LABEL system
  SOURCES audit_test.cpp profile_test.cpp
  LINK wattle_test_site wattle_agent_host nlohmann_json::nlohmann_json)
add_dependencies(test-audit wattle wattle-agent wattle-coordinator)
