find_package(SQLite3 REQUIRED)

wattle_library(history_rig SOURCES rig.cpp PUBLIC wattle_agent_daemon wattle_test_support)

wattle_test(history
  SOURCES file_test.cpp recorder_test.cpp store_test.cpp sync_test.cpp
  LINK wattle_history_rig wattle_coordinator_daemon SQLite::SQLite3)

wattle_test(history-cluster LABEL system
  SOURCES cluster_test.cpp
  LINK wattle_test_site wattle_history)
add_dependencies(test-history-cluster wattle wattle-agent wattle-coordinator)

add_executable(bench-history year.cpp)
target_link_libraries(bench-history PRIVATE wattle_agent_daemon)
set_target_properties(bench-history PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)
