find_package(nlohmann_json REQUIRED)
pkg_check_modules(cgroup REQUIRED IMPORTED_TARGET GLOBAL libcgroup)

wattle_library(kernel_file SOURCES kernel_file.cpp PUBLIC wattle_platform)
add_subdirectory(sensors)

wattle_library(agent_host
  SOURCES cpu_times.cpp machine.cpp
          accounting/curve_file.cpp accounting/curve_fit.cpp accounting/meter.cpp accounting/open.cpp
          accounting/sampler.cpp accounting/tally.cpp accounting/tracker.cpp
          cgroups/cgroups.cpp cgroups/discovery.cpp cgroups/mounts.cpp cgroups/quota.cpp
          engine/checkpoint_support.cpp engine/conmon.cpp engine/engine.cpp engine/engine_bodies.cpp
          engine/engine_json.cpp engine/namer.cpp engine/podman_ps.cpp engine/registry_auth.cpp
          frames/frame_reader.cpp frames/network_meter.cpp frames/processor_counter.cpp
  PUBLIC wattle_ebpf wattle_http wattle_sensors
  PRIVATE wattle_models nlohmann_json::nlohmann_json PkgConfig::cgroup)
