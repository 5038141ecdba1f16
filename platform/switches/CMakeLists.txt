target_sources(wattle_platform PRIVATE interfaces.cpp inventory.cpp inventory_rights.cpp ipmi.cpp segments.cpp
                                       site_commands.cpp wake_arming.cpp wake_on_lan.cpp)

# Apart from the rest, since it brings TLS with it.
wattle_library(switches SOURCES calls.cpp redfish.cpp switch.cpp PUBLIC wattle_redfish)
