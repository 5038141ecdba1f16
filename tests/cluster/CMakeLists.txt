find_package(nlohmann_json REQUIRED)

wattle_test(cluster LABEL system
  SOURCES access_test.cpp crash_test.cpp jobs_test.cpp power_test.cpp site.cpp
  LINK wattle_platform nlohmann_json::nlohmann_json)
add_dependencies(test-cluster wattle wattle-agent wattle-coordinator)
