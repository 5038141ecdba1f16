find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
set(wattle_precompiled wattle_json_headers)

wattle_library(coordinator_daemon
  SOURCES access.cpp addresses.cpp backup_file.cpp cluster_commands.cpp daemon.cpp energy_commands.cpp
          energy_history.cpp exec_commands.cpp exec_sessions.cpp front_desk.cpp grid_series.cpp history_commands.cpp
          host_commands.cpp host_links.cpp inventory_keeper.cpp job_commands.cpp key_commands.cpp key_ring.cpp
          live_config.cpp log_store.cpp loop.cpp model_keeper.cpp open_store.cpp standby.cpp store_tools.cpp
          submission_limits.cpp switches.cpp user_commands.cpp views.cpp
  PUBLIC wattle_coordinator_store wattle_history wattle_postgres wattle_switches
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_subdirectory(metrics)

wattle_program(wattle-coordinator SOURCES main.cpp LINK wattle_coordinator_daemon CLI11::CLI11)
