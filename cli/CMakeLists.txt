find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
set(wattle_precompiled wattle_json_headers)

add_subdirectory(study)

wattle_library(cli
  SOURCES client.cpp config_survey.cpp host_power_flags.cpp log_printer.cpp log_reader.cpp options.cpp output.cpp run_job.cpp
          cancel.cpp check.cpp events.cpp explain.cpp host.cpp hosts.cpp jobs.cpp logs.cpp panic.cpp policy.cpp run.cpp
          exec.cpp faults.cpp key.cpp raw_terminal.cpp reserve.cpp status.cpp submit.cpp text_argument.cpp tunnel.cpp
          users.cpp wait.cpp compare.cpp generate.cpp help.cpp history.cpp progress_bar.cpp simulate.cpp what_if.cpp
  PUBLIC wattle_platform
  PRIVATE wattle_agent_host wattle_faults wattle_models wattle_report wattle_study nlohmann_json::nlohmann_json CLI11::CLI11)

add_subdirectory(audit)
add_subdirectory(ci)
add_subdirectory(completion)
add_subdirectory(join)
add_subdirectory(profile)
add_subdirectory(report)
add_subdirectory(sensors)
add_subdirectory(wake)

wattle_program(wattle SOURCES main.cpp LINK wattle_cli)
