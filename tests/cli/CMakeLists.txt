wattle_test(cli SOURCES cli_test.cpp LINK wattle_cli wattle_report)
add_dependencies(test-cli wattle)

# These drive the built programs, real shells and terminals, and cost no time to compile.
foreach(name help output completion client)
  add_test(NAME cli_${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(cli_${name} PROPERTIES TIMEOUT 300
    ENVIRONMENT "WATTLE_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/packaging/man")
endforeach()
