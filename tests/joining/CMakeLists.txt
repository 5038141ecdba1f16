wattle_test(joining LABEL system SOURCES join_test.cpp LINK wattle_test_site)
add_dependencies(test-joining wattle wattle-agent wattle-coordinator)
