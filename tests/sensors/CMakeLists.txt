find_package(nlohmann_json REQUIRED)

# A test loads it by its path. After that, the driver library's name finds it.
add_library(fake_nvml SHARED fake_nvml.cpp)
target_link_libraries(fake_nvml PRIVATE wattle_options)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

wattle_test(sensors
  SOURCES choice_test.cpp integral_test.cpp ipmi_test.cpp nvidia_test.cpp power_text_test.cpp rapl_test.cpp
          redfish_test.cpp web_server.cpp
  LINK wattle_agent_host wattle_redfish PkgConfig::httplib)
add_dependencies(test-sensors fake_nvml)

wattle_test(sensor_commands SOURCES commands_test.cpp LINK wattle_cli nlohmann_json::nlohmann_json LABEL system)
add_dependencies(test-sensor_commands wattle)
