wattle_test(agent-logic SOURCES agent_test.cpp LINK wattle_agent_logic)
