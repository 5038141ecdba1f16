add_executable(bench-transfer transfer.cpp)
target_link_libraries(bench-transfer PRIVATE wattle_platform)
set_target_properties(bench-transfer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)
