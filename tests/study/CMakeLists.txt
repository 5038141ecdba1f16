find_package(nlohmann_json REQUIRED)

wattle_test(study
  SOURCES commands_test.cpp every_policy_test.cpp reproduce_test.cpp
  LINK wattle_study nlohmann_json::nlohmann_json)
add_dependencies(test-study wattle)
