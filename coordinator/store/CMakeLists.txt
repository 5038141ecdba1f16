wattle_library(coordinator_store
  SOURCES copy.cpp keys.cpp read.cpp schema.cpp write.cpp
  PUBLIC wattle_coordinator_logic wattle_platform)
