find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)

wattle_proto(slice slice)

wattle_library(history
  SOURCES encoding.cpp json.cpp power_log.cpp query.cpp schema.cpp sender.cpp slice.cpp store.cpp summary.cpp
  PUBLIC wattle_platform nlohmann_json::nlohmann_json
  PRIVATE wattle_slice_proto)
