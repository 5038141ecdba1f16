find_package(benchmark REQUIRED)

foreach(name decide simulate)
  add_executable(bench-${name} ${name}.cpp)
  target_link_libraries(bench-${name} PRIVATE wattle_sim wattle_inputs benchmark::benchmark_main)
  set_target_properties(bench-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)
endforeach()

add_subdirectory(agent)
add_subdirectory(curve)
add_subdirectory(ebpf)
add_subdirectory(monitoring)
add_subdirectory(scale)
add_subdirectory(transfer)
