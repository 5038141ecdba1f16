wattle_test(scaling
  SOURCES guard_property_test.cpp guard_test.cpp policies_test.cpp
  LINK wattle_agent_logic rapidcheck)
