wattle_test(core SOURCES quantities_test.cpp text_test.cpp random_test.cpp round_trip_test.cpp LINK rapidcheck)
