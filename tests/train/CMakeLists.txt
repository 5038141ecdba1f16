wattle_test(train
  SOURCES command_test.cpp fine_tuning_test.cpp learning_test.cpp networks_test.cpp
  LINK wattle_train wattle_platform)
add_dependencies(test-train wattle-train)
