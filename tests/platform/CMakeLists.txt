wattle_test(platform
  SOURCES database_test.cpp env_file_test.cpp fields_test.cpp files_test.cpp job_file_test.cpp job_round_trip_test.cpp
          keys_test.cpp loop_test.cpp process_test.cpp toml_reader_test.cpp transport_test.cpp wire_test.cpp
  LINK wattle_platform wattle_wire_proto rapidcheck zmq)
wattle_test(switches SOURCES ipmi_test.cpp wake_on_lan_test.cpp LINK wattle_platform LABEL system)
