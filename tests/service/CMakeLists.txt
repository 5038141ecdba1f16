wattle_test(service SOURCES backup_test.cpp daemons_test.cpp log_folder_test.cpp secrets_test.cpp
  LINK wattle_coordinator_daemon wattle_models wattle_platform)
add_dependencies(test-service wattle wattle-agent wattle-coordinator)

# It shares that program's lab, which takes seconds to start.
target_sources(test-agent_system PRIVATE reload_test.cpp)

add_test(NAME machines COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-machines ${PROJECT_BINARY_DIR})
set_tests_properties(machines PROPERTIES LABELS system RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 3600
                                         FIXTURES_REQUIRED packages)
