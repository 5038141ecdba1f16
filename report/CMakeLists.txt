wattle_library(report SOURCES table.cpp PUBLIC wattle_core)
