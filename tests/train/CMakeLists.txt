wattle_test(train
  SOURCES command_test.cpp learning_test.cpp networks_test.cpp
  LINK wattle_train wattle_platform)
add_dependencies(test-train wattle-train)
