set(wattle_precompiled "")

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# The shipped weights are part of each program, so they are found wherever it is installed.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS qmix.safetensors)
file(READ qmix.safetensors weight_bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," weight_bytes "${weight_bytes}")
configure_file(embedded_weights.cpp.in embedded_weights.cpp @ONLY)

wattle_library(models
  SOURCES agent_network.cpp dense_layer.cpp safetensors.cpp weights.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/embedded_weights.cpp
  PUBLIC wattle_core
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ZLIB::ZLIB)
# A fused multiply-add rounds once, so results would depend on the processor.
target_compile_options(wattle_models PRIVATE -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Eigen asks for one by name where it sees this macro.
  set_source_files_properties(agent_network.cpp PROPERTIES COMPILE_OPTIONS -U__ARM_FEATURE_FMA)
endif()
