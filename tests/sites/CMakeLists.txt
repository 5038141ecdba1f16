foreach(name lab farm guards standby soak)
  add_test(NAME site_${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(site_${name} PROPERTIES TIMEOUT 900 LABELS system RUN_SERIAL ON SKIP_RETURN_CODE 77
    ENVIRONMENT "WATTLE_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/ci")
endforeach()
set_tests_properties(site_soak PROPERTIES TIMEOUT 3000)
