wattle_library(fuzz_parsers
  SOURCES host_parsers.cpp kernel_parsers.cpp network_parsers.cpp parsers.cpp request_parsers.cpp study_parsers.cpp
          user_parsers.cpp web_parsers.cpp
  PUBLIC wattle_agent_daemon wattle_cli wattle_coordinator_daemon wattle_history wattle_sim_exec wattle_study
         wattle_test_support
  PRIVATE PkgConfig::httplib)

wattle_test(fuzz SOURCES findings_test.cpp LINK wattle_fuzz_parsers)

# Only Clang has libFuzzer, but every build compiles this, so that it cannot rot.
add_library(wattle_fuzz_entry OBJECT entry.cpp)
target_link_libraries(wattle_fuzz_entry PUBLIC wattle_fuzz_parsers)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE wattle_fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
