wattle_test(report SOURCES page_test.cpp LINK wattle_report)
