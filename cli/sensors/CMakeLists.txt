target_sources(wattle_cli PRIVATE sensors.cpp doctor.cpp check_engines.cpp check_kernel.cpp check_meter.cpp
                                  check_checkpoints.cpp check_cluster.cpp check_power.cpp)
target_link_libraries(wattle_cli PRIVATE wattle_ebpf)
