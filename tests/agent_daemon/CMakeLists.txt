find_package(nlohmann_json REQUIRED)

wattle_test(agent_daemon
  SOURCES allow_list_test.cpp config_test.cpp dying_engine_test.cpp engine_test.cpp fake_engine.cpp
          health_checks_test.cpp host_test.cpp image_checks_test.cpp last_word_test.cpp
          limit_keeper_test.cpp logs_test.cpp path_rights_test.cpp power_test.cpp registry_auth_test.cpp
  LINK wattle_agent_daemon nlohmann_json::nlohmann_json PkgConfig::httplib)

# The real agent on a real engine. The same cases run here on Podman and, from scripts/test-guest, in a guest.
add_library(agent_rig OBJECT labelled_test.cpp rig.cpp resize_test.cpp tasks_test.cpp)
wattle_use_precompiled(agent_rig)
target_link_libraries(agent_rig PUBLIC wattle_platform wattle_test_support)
add_dependencies(agent_rig wattle_platform)

wattle_test(agent_system SOURCES lab_test.cpp LINK agent_rig LABEL system)
add_dependencies(test-agent_system wattle-agent)

# It switches its machine off, so it runs only inside the guest.
add_executable(test-agent_guest guest_test.cpp)
target_link_libraries(test-agent_guest PRIVATE agent_rig)
set_target_properties(test-agent_guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(test-agent_guest wattle-agent)
add_test(NAME guest COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-guest ${PROJECT_BINARY_DIR})
set_tests_properties(guest PROPERTIES LABELS system RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 4000)
