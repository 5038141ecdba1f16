wattle_library(agent_logic
  SOURCES
    agent.cpp
    gpus.cpp
    health.cpp
    labelled.cpp
    labels.cpp
    moves.cpp orders.cpp
    scaler.cpp
    scaling/factory.cpp
    scaling/guard.cpp
    scaling/qmix.cpp
    scaling/qmix_observation.cpp
    scaling/service_demand.cpp
    scaling/threshold.cpp
    scaling/tracked_container.cpp
    scaling/water_fill.cpp
    shutdown.cpp
  PUBLIC wattle_core wattle_models)
