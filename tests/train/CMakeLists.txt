find_package(nlohmann_json REQUIRED)

wattle_test(train
  SOURCES agreement_test.cpp command_test.cpp courses_test.cpp fine_tuning_test.cpp learning_test.cpp networks_test.cpp
  LINK wattle_train wattle_platform nlohmann_json::nlohmann_json)
add_dependencies(test-train wattle-train)
