find_package(ZLIB REQUIRED)

wattle_library(traces
  SOURCES alibaba2017.cpp fields.cpp line_reader.cpp trace.cpp
  PUBLIC wattle_core
  PRIVATE ZLIB::ZLIB)
