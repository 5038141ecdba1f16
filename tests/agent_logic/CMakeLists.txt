wattle_test(agent_logic SOURCES agent_test.cpp LINK wattle_agent_logic)
