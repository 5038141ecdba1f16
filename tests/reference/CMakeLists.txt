wattle_test(reference SOURCES reference_test.cpp LINK wattle_coordinator_logic wattle_platform)
add_test(NAME reference_man_pages
  COMMAND ${PROJECT_SOURCE_DIR}/packaging/man/generate.py --check --bin ${PROJECT_BINARY_DIR}/bin)
add_test(NAME reference_pages COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/pages_test.py)
set_tests_properties(reference_pages PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/packaging/man)
