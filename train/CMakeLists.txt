set(wattle_precompiled "")

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
# Tensors and autograd are all that we use, and these two libraries hold them.
find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(TORCH_C10_LIBRARY c10 REQUIRED)

wattle_library(train
  SOURCES
    batch.cpp
    checkpoint.cpp
    curriculum.cpp
    episodes.cpp
    evaluation.cpp
    experience.cpp
    files.cpp
    own_log.cpp
    parameters.cpp
    reward.cpp
    torch_networks.cpp
    trainer.cpp
    trial.cpp
    workloads.cpp
  PUBLIC wattle_sim
  PRIVATE wattle_inputs wattle_report ${TORCH_CPU_LIBRARY} ${TORCH_C10_LIBRARY})
target_include_directories(wattle_train SYSTEM PRIVATE ${TORCH_INCLUDE_DIR})

wattle_program(wattle-train
  SOURCES evaluate_command.cpp handover.cpp main.cpp qmix_command.cpp
  LINK wattle_train wattle_report CLI11::CLI11 nlohmann_json::nlohmann_json)
