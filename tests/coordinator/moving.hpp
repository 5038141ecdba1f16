#pragma once

// Three hosts that can hand tasks over.

#include "tests/coordinator/rig.hpp"

namespace wattle::test {

class Scripted final : public MigrationPolicy {
 public:
  explicit Scripted(std::function<void(MovePlan&)> script) : script_(std::move(script)) {}
  void propose(const MigrationView& /*view*/, MovePlan& plan) override { script_(plan); }
  [[nodiscard]] bool runs_every_slot() const override { return true; }

 private:
  std::function<void(MovePlan&)> script_;
};

struct Moving : Rig {
  explicit Moving(std::uint64_t seed = 1) : Rig(seed) {
    set("placement", "first-fit");
    set("migration", "none");
    for (const char* networks : {"a", "a,b", "b"}) {
      add_host(8_cores, 8_GiB, [&](HostFacts& facts) {
        facts.can_hand_over = true;
        facts.checkpoints = {.platform = "x86_64", .cpu_flags = "avx sse2"};
        facts.labels.emplace(network_label, networks);
      });
    }
  }

  static TaskSpec movable(Cores cores, Duration runtime = 1h) {
    TaskSpec spec = task(cores, runtime);
    spec.migrate = Migrate::checkpoint;
    return spec;
  }
  JobId start(JobSpec spec) {
    const JobId id = submit(std::move(spec));
    run_for(2s);
    return id;
  }
  void move_at_random() {
    logic().set_migration_policy(std::make_unique<Scripted>([this](MovePlan& plan) {
      const auto hosts = plan.hosts();
      for (const Host* source : hosts) {
        for (const Movable& one : plan.movable(*source))
          if (random.chance(0.3)) plan.add(one, *hosts[random.below(hosts.size())], "chance");
      }
    }));
  }
  [[nodiscard]] std::optional<MoveStep> step_of(JobId id) const {
    const std::optional<MoveUnderWay> move = stored(id).tasks[0].record.moves.present;
    return move ? std::optional(move->step) : std::nullopt;
  }
  /// Like `run_until`, and fails the test if it is ever not `is_safe`.
  bool run_safely_until(const std::function<bool()>& condition, Duration limit = 1h) {
    bool safe = true;
    const bool came_true = run_until([&] { return (safe = is_safe()) ? condition() : true; }, limit);
    REQUIRE(safe);
    return came_true;
  }
  void run_safely_for(Duration span) {
    later(span, [] {});
    run_safely_until([this, end = now + span] { return now >= end; }, span);
  }
  /// Whether no room, container or checkpoint is held anywhere.
  bool is_clean() {
    return std::ranges::all_of(nodes, [&](const Node& node) {
      return host(node).empty() && host(node).load() == Resources{} && host(node).moves.empty() &&
             node.containers.empty() && node.checkpoints.empty();
    });
  }
  /// Whether no host is overfull, and no task runs twice.
  bool is_safe() {
    std::set<TaskId> live;
    for (const Node& node : nodes) {
      if (has_coordinator() && !host(node).load().fits_in(host(node).capacity())) return false;
      for (const auto& [attempt, container] : node.containers) {
        const bool runs = container.sighting.state == agent::ContainerSighting::State::running;
        if (runs && !live.insert(container.assignment.task).second) return false;
      }
    }
    return true;
  }
  /// In each round, moves all that it can from the first host to the second.
  void evacuate() {
    logic().set_migration_policy(std::make_unique<Scripted>([this](MovePlan& plan) {
      for (const Movable& one : plan.movable(host(nodes[0])))
        plan.add(one, host(nodes[1]), "a test wants it");
    }));
  }
};

}  // namespace wattle::test
