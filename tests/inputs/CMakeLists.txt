wattle_test(inputs SOURCES logs_test.cpp prepare_test.cpp resample_test.cpp scenario_test.cpp
            LINK wattle_inputs wattle_platform)
add_dependencies(test-inputs wattle)
