pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

wattle_library(study
  SOURCES as_csv.cpp as_json.cpp as_page.cpp as_text.cpp comparison.cpp experiment.cpp experiment_file.cpp
          findings.cpp measures.cpp named_files.cpp output_file.cpp run_many.cpp statistics.cpp sweep.cpp
          terms.cpp variant.cpp wording.cpp
  PUBLIC wattle_inputs wattle_platform wattle_sim
  PRIVATE wattle_sim_exec wattle_report nlohmann_json::nlohmann_json PkgConfig::toml)
