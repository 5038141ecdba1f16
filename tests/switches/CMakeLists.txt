find_package(nlohmann_json REQUIRED)

wattle_library(test_bmc
  SOURCES fake_bmc.cpp ../sensors/web_server.cpp
  PUBLIC wattle_http wattle_test_support
  PRIVATE PkgConfig::httplib)
target_link_libraries(test-cluster PRIVATE wattle_test_bmc)

wattle_test(switching
  SOURCES coordinator_test.cpp redfish_test.cpp site_commands_test.cpp wake_test.cpp
  LINK wattle_coordinator_daemon wattle_test_bmc)
add_dependencies(test-switching wattle)
