function(wattle_packaging_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 ${ARGN})
endfunction()

wattle_packaging_test(install)
wattle_packaging_test(packages FIXTURES_SETUP packages)
wattle_packaging_test(rpms)
wattle_packaging_test(lifecycle FIXTURES_REQUIRED packages LABELS system RUN_SERIAL ON)
