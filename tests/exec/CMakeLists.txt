wattle_test(exec SOURCES outside_test.cpp LINK wattle_sim_exec wattle_platform)
