#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include "agent/logic/agent.hpp"

namespace wattle::faults {

/// What can befall either daemon. A daemon's clock never goes back while it runs, so a clock that is set
/// shows at its next start, and a jump forward is a freeze.
struct Process {
  Duration clock_ahead{};
  Time frozen_until;
  int steps_to_crash = 0;  ///< Each effect and each commit is a step. With 0, it lives.
};

struct Container {
  Assignment assignment;
  agent::ContainerSighting sighting;  ///< On the world's clock.
  bool being_handed_over = false;
  Cores limit = assignment.spec->cores;
  Cores wanted_limit = limit;  ///< It waits while hands are off.
  CoreSeconds cpu;

  [[nodiscard]] bool runs() const { return sighting.state == agent::ContainerSighting::State::running; }
};

/// A host, with its agent, disk, engine and BMC.
struct Node : Process {
  HostId id{};
  HostFacts facts;
  std::string scaling = "none";
  std::optional<agent::Agent> agent;
  std::uint64_t boots = 0;
  std::uint64_t kernel_boots = 0;
  std::map<AttemptId, agent::AttemptRecord> saved;
  std::deque<agent::Save> unsaved;
  std::map<AttemptId, Container> containers;
  std::map<AttemptId, Duration> checkpoints;  ///< How long each has yet to run.
  std::vector<Offer> offers;
  bool has_recovered = false;  ///< Its agent has seen what became of its containers.
  bool hands_off = false;
  bool powered = false;
  bool asleep = false;  ///< Its BMC then says "on", as many do.
  bool booting = false;
  bool going_down = false;

  // Faults.
  bool cut_off = false;
  bool disk_full = false;
  bool has_mains = true;
  bool never_boots = false;
  Duration boots_late_by{};
  bool shutdown_hangs = false;
  Duration engine_starts_after{};  ///< Its agent.
  std::optional<bool> bmc_always_says;
  std::vector<std::string> objections;
  std::string switch_error;
  bool behind_a_router = false;  ///< Only a relay's packet wakes it.
  bool fails_tasks = false;
  bool starts_nothing = false;
  bool refuses_arrivals = false;
  bool dump_fails = false;
  bool restore_fails = false;
  bool firewalled = false;   ///< No other agent can fetch from it.
  bool cannot_pull = false;  ///< It has only the images in its facts.
  Health health = Health::passing;
  std::int32_t gpus_in_outside_use = 0;  ///< The first so many.

  int shutdowns_begun = 0;
  int switch_ons = 0;
  std::string card_checked;
  int tasks_killed_by_power = 0;

  [[nodiscard]] int running() const {
    return static_cast<int>(
        std::ranges::count_if(containers, [](const auto& one) { return one.second.runs(); }));
  }
};

}  // namespace wattle::faults
