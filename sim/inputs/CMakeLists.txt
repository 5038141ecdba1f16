wattle_library(inputs
  SOURCES cluster_file.cpp fitting.cpp fitting_fleet.cpp fleets.cpp generator.cpp
          input.cpp json_reader.cpp prepare.cpp recognise.cpp resample.cpp scenario_read.cpp scenario_write.cpp
          span.cpp table.cpp table_layout.cpp tar.cpp
          formats/alibaba.cpp formats/google.cpp formats/history.cpp formats/job_file.cpp formats/machines.cpp
          formats/sacct.cpp formats/services.cpp formats/spreadsheet.cpp formats/spreadsheet_times.cpp
          formats/swf.cpp
  PUBLIC wattle_platform wattle_sim_world)
