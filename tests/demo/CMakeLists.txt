wattle_test(replay SOURCES replay_test.cpp trace_test.cpp LINK wattle_demo wattle_platform)
