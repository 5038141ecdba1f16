wattle_test(replay SOURCES replay_test.cpp LINK wattle_demo wattle_platform)

find_package(nlohmann_json REQUIRED)
wattle_test(demo LABEL system SOURCES demo_test.cpp LINK wattle_platform nlohmann_json::nlohmann_json)
add_dependencies(test-demo wattle wattle-agent wattle-coordinator demo-jobs)
