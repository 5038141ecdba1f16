set(wattle_precompiled "")

find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
# Tensors and autograd are all that we use, and these two libraries hold them.
find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(TORCH_C10_LIBRARY c10 REQUIRED)

wattle_library(train
  SOURCES
    autograd.cpp
    batch.cpp
    checkpoint.cpp
    course.cpp
    curriculum.cpp
    episodes.cpp
    evaluation.cpp
    evolved/breeding.cpp
    evolved/course.cpp
    evolved/instances.cpp
    experience.cpp
    files.cpp
    gnn/baselines.cpp
    gnn/course.cpp
    gnn/fold.cpp
    gnn/frames.cpp
    gnn/network.cpp
    log_study.cpp
    odts/course.cpp
    odts/learner.cpp
    own_log.cpp
    parameters.cpp
    reward.cpp
    rounds.cpp
    torch_networks.cpp
    trainer.cpp
    trial.cpp
    unreal/course.cpp
    unreal/logged_groups.cpp
    unreal/rollout.cpp
    unreal/world.cpp
    workloads.cpp
  PUBLIC wattle_sim
  PRIVATE wattle_inputs wattle_report Eigen3::Eigen Threads::Threads ${TORCH_CPU_LIBRARY} ${TORCH_C10_LIBRARY})
target_include_directories(wattle_train SYSTEM PRIVATE ${TORCH_INCLUDE_DIR})
# Otherwise the choice among hosts is not vectorised.
set_source_files_properties(evolved/instances.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

wattle_program(wattle-train
  SOURCES course_command.cpp evaluate_command.cpp handover.cpp learn_command.cpp main.cpp qmix_command.cpp
  LINK wattle_train wattle_report CLI11::CLI11 nlohmann_json::nlohmann_json)
