target_sources(wattle_cli PRIVATE join.cpp leave.cpp local_agent.cpp token_input.cpp)
