wattle_library(demo SOURCES replay.cpp PUBLIC wattle_inputs)

# A part of scripts/demo, so it is neither in bin/ nor installed.
add_executable(demo-jobs main.cpp)
target_link_libraries(demo-jobs PRIVATE wattle_demo wattle_platform)
