wattle_library(coordinator_rig
  SOURCES rig.cpp
  PUBLIC wattle_faults wattle_test_support)

wattle_test(coordinator
  SOURCES closure_test.cpp deadlines_test.cpp faults_test.cpp handover_test.cpp jobs_test.cpp
          measured_test.cpp migration_policy_test.cpp moves_test.cpp placement_test.cpp power_test.cpp
          rails_test.cpp gpus_test.cpp leases_test.cpp services_test.cpp turns_test.cpp users_test.cpp
  LINK wattle_coordinator_rig)

wattle_test(coordinator_store SOURCES exec_sessions_test.cpp store_test.cpp stores.cpp
                              LINK wattle_coordinator_daemon PkgConfig::libpq)

add_test(NAME fault_simulation COMMAND wattle simulate --faults --seeds 300)
