# They share that program's fake engine.
target_sources(test-agent_daemon PRIVATE archive_test.cpp crashes_test.cpp sample.cpp)
