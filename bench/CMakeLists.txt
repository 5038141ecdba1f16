find_package(benchmark REQUIRED)

add_executable(bench-simulate simulate.cpp)
target_link_libraries(bench-simulate PRIVATE wattle_sim wattle_inputs benchmark::benchmark_main)
set_target_properties(bench-simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)

add_subdirectory(agent)
add_subdirectory(curve)
add_subdirectory(ebpf)
add_subdirectory(monitoring)
add_subdirectory(transfer)
