find_package(ZLIB REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

wattle_library(inputs
  SOURCES fleets.cpp generator.cpp input.cpp json_reader.cpp prepare.cpp scenario_read.cpp scenario_write.cpp
          stream.cpp
  PUBLIC wattle_sim_world
  PRIVATE wattle_platform PkgConfig::sodium ZLIB::ZLIB)
