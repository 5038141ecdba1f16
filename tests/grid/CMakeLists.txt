wattle_test(grid SOURCES commands_test.cpp series_test.cpp tariff_test.cpp LINK wattle_history_rig)
add_dependencies(test-grid wattle)
