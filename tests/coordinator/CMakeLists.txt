wattle_library(coordinator_rig
  SOURCES rig.cpp rig_moves.cpp
  PUBLIC wattle_coordinator_logic wattle_agent_logic wattle_test_support)

wattle_test(coordinator
  SOURCES closure_test.cpp deadlines_test.cpp faults_test.cpp handover_test.cpp jobs_test.cpp
          measured_test.cpp migration_policy_test.cpp moves_test.cpp placement_test.cpp power_test.cpp
          rails_test.cpp gpus_test.cpp leases_test.cpp services_test.cpp turns_test.cpp users_test.cpp
  LINK wattle_coordinator_rig)

wattle_test(coordinator_store SOURCES exec_sessions_test.cpp store_test.cpp LINK wattle_coordinator_daemon)
