find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(cgroup REQUIRED IMPORTED_TARGET libcgroup)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

wattle_library(agent_daemon
  SOURCES allow_list.cpp daemon.cpp host.cpp kernel_file.cpp metrics.cpp power.cpp start_up.cpp state_store.cpp
          supervisor.cpp systemd.cpp
          cgroups/cgroups.cpp cgroups/limit_files.cpp cgroups/limit_keeper.cpp cgroups/limits.cpp cgroups/quota.cpp
          engine/engine.cpp engine/engine_json.cpp engine/runner.cpp engine/survey.cpp engine/task_containers.cpp
          logs/log_shipper.cpp logs/log_trimmer.cpp
          meter/meter.cpp meter/rapl.cpp meter/sampler.cpp
  PUBLIC wattle_agent_logic wattle_http wattle_platform
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::cgroup PkgConfig::prometheus PkgConfig::systemd)

wattle_program(wattle-agent SOURCES main.cpp LINK wattle_agent_daemon CLI11::CLI11)
