wattle_test(accounting SOURCES counts_test.cpp cgroups_test.cpp curve_test.cpp meter_test.cpp sampler_test.cpp LINK wattle_agent_host)
