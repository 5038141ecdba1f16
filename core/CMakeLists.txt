find_package(fmt REQUIRED GLOBAL)
find_package(tl-expected REQUIRED GLOBAL)

wattle_library(core
  SOURCES error.cpp help.cpp host.cpp tariff.cpp text.cpp text_quantities.cpp text_time.cpp utf8.cpp version.cpp
  PUBLIC fmt::fmt tl::expected)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WATTLE_VERSION="${PROJECT_VERSION}")
