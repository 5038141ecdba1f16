wattle_library(coordinator_logic
  SOURCES admission.cpp cluster.cpp coordinator.cpp dependencies.cpp explain.cpp failures.cpp flows.cpp
          image_bars.cpp image_book.cpp job.cpp
          membership.cpp network_links.cpp orders.cpp queue.cpp reports.cpp reservations.cpp scheduler.cpp
          settings.cpp tasks.cpp
          traffic.cpp learning/rhythm.cpp learning/run_book.cpp learning/signature_book.cpp migration/by_load.cpp
          migration/cost.cpp migration/handover.cpp migration/mad.cpp migration/magnetic.cpp
          migration/migrator.cpp migration/plan.cpp migration/policy.cpp migration/round.cpp odts/migration.cpp
          odts/observation.cpp odts/placement.cpp placement/activity.cpp placement/curves.cpp
          placement/elastic.cpp placement/evolved.cpp placement/fit.cpp placement/gnn.cpp placement/haste.cpp
          placement/link_loads.cpp placement/networks.cpp placement/policy.cpp placement/pull.cpp
          placement/scored.cpp placement/unit.cpp placement/unreal.cpp planner/berthing.cpp planner/calendar.cpp
          planner/gaps.cpp planner/migration.cpp planner/placement.cpp planner/search.cpp
          planner/survey.cpp planner/ticket.cpp power/advice.cpp
          power/break_even.cpp power/cap.cpp power/cycle.cpp power/hours.cpp power/manager.cpp power/policy.cpp
          power/leases.cpp power/rails.cpp power/relays.cpp power/switching.cpp
          users/accounts.cpp users/caps.cpp users/earmarks.cpp users/lanes.cpp
  PUBLIC wattle_core wattle_models)
