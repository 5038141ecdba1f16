target_sources(wattle_platform PRIVATE ipmi.cpp segments.cpp wake_arming.cpp wake_on_lan.cpp)
