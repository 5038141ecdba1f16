find_package(nlohmann_json REQUIRED)

# A cluster of the real programs, for any folder's tests: LINK wattle_test_site.
wattle_library(test_site
  SOURCES site.cpp
  PUBLIC wattle_platform wattle_test_support
  PRIVATE nlohmann_json::nlohmann_json)

wattle_test(cluster LABEL system
  SOURCES access_test.cpp crash_test.cpp full_disk_test.cpp jobs_test.cpp learned_test.cpp power_test.cpp
  LINK wattle_test_site nlohmann_json::nlohmann_json)
add_dependencies(test-cluster wattle wattle-agent wattle-coordinator)
