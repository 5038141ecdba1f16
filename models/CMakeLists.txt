set(wattle_precompiled "")

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# The shipped models are part of each program that uses them, so they are found wherever it is installed.
function(wattle_embed name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  configure_file(embedded.cpp.in embedded_${name}.cpp @ONLY)
  target_sources(wattle_models PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
endfunction()

wattle_library(models
  SOURCES agent_network.cpp dense_layer.cpp formula.cpp formula_text.cpp layers.cpp library.cpp odts.cpp
          power_graph.cpp power_network.cpp safetensors.cpp unreal.cpp weights.cpp
  PUBLIC wattle_core
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ZLIB::ZLIB)
wattle_embed(qmix_weights qmix.safetensors)
wattle_embed(odts odts.safetensors)
wattle_embed(evolved evolved.rule)
wattle_embed(gnn gnn.safetensors)
wattle_embed(unreal unreal.safetensors)

# A fused multiply-add rounds once, so results would depend on the processor.
target_compile_options(wattle_models PRIVATE -ffp-contract=off)
# Otherwise a division that is done only for some divisors is not vectorised.
set_source_files_properties(formula.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Eigen asks for one by name where it sees this macro.
  set_source_files_properties(agent_network.cpp layers.cpp PROPERTIES COMPILE_OPTIONS -U__ARM_FEATURE_FMA)
endif()
