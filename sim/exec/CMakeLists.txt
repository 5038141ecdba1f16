find_package(nlohmann_json REQUIRED)

wattle_library(sim_exec
  SOURCES command.cpp outside.cpp placement.cpp policy_program.cpp protocol.cpp scaling.cpp
  PUBLIC wattle_sim
  PRIVATE wattle_platform nlohmann_json::nlohmann_json)
