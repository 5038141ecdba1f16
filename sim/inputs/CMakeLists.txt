find_package(ZLIB REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

wattle_library(inputs
  SOURCES cluster_file.cpp fields.cpp fields_dates.cpp fitting.cpp fitting_fleet.cpp fleets.cpp generator.cpp
          input.cpp json_reader.cpp prepare.cpp recognise.cpp scenario_read.cpp scenario_write.cpp span.cpp
          stream.cpp table.cpp table_layout.cpp tar.cpp
          formats/alibaba.cpp formats/google.cpp formats/history.cpp formats/job_file.cpp formats/machines.cpp
          formats/sacct.cpp formats/services.cpp formats/spreadsheet.cpp formats/spreadsheet_times.cpp
          formats/swf.cpp
  PUBLIC wattle_sim_world
  PRIVATE wattle_platform PkgConfig::sodium ZLIB::ZLIB)
