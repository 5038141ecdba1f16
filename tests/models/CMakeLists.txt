wattle_test(models SOURCES agent_network_test.cpp formula_test.cpp safetensors_test.cpp LINK wattle_models)
