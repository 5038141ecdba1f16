wattle_test(cli SOURCES cli_test.cpp LINK wattle_cli wattle_report)
add_dependencies(test-cli wattle)
