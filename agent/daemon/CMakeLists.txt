find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

wattle_library(agent_daemon
  SOURCES allow_list.cpp cluster_link.cpp daemon.cpp footprint.cpp gpu_watch.cpp host.cpp joiner.cpp labelled.cpp
          metering.cpp path_rights.cpp reload.cpp
          service_watch.cpp settings.cpp start_up.cpp supervisor.cpp systemd.cpp
          cgroups/limit_files.cpp cgroups/limit_keeper.cpp cgroups/limits.cpp cgroups/resize_log.cpp
          engine/exec_output.cpp engine/group_names.cpp engine/health_checks.cpp engine/image_checks.cpp
          engine/peer_names.cpp engine/podman_leftovers.cpp engine/remote_commands.cpp
          engine/runner.cpp engine/survey.cpp engine/task_containers.cpp
          logs/log_shipper.cpp logs/log_trimmer.cpp
          moves/archive.cpp moves/cgroup_image.cpp moves/criu_log.cpp moves/move_files.cpp moves/offers.cpp
          moves/source.cpp moves/supervision.cpp moves/tar.cpp moves/target.cpp
  PUBLIC wattle_agent_store wattle_agent_host wattle_agent_logic
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::cgroup PkgConfig::systemd)
add_subdirectory(flows)
add_subdirectory(history)
add_subdirectory(metrics)
add_subdirectory(power)

wattle_program(wattle-agent SOURCES main.cpp LINK wattle_agent_daemon CLI11::CLI11)
