// A trial's work and faults.

#include <fmt/core.h>

#include "coordinator/logic/migration/policy.hpp"
#include "sim/faults/trial.hpp"

namespace wattle::faults {
namespace {

using namespace coordinator;

// The planner moves too seldom for a move to meet a fault.
class RestlessMigration final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override {
    const auto hosts = plan.hosts();
    for (const Host* source : hosts)
      for (const Movable& one : plan.movable(*source))
        if (view.random.chance(0.4)) plan.add(one, *hosts[view.random.below(hosts.size())], "by chance");
  }
  [[nodiscard]] bool runs_every_slot() const override { return true; }
};

}  // namespace

JobSpec Trial::draw_job() {
  TaskSpec task{.name = "work",
                .count = random.chance(0.3) ? 2 + static_cast<std::uint32_t>(random.below(2)) : 1,
                .image = "true",
                .cores = to_cores(1 + static_cast<double>(random.below(3))),
                .runtime = from_seconds(random.log_uniform(0.02, 400)),
                .retries = random.chance(0.25) ? 1U : 0U};
  if (random.chance(0.4)) {
    task.migrate = random.chance(0.75) ? Migrate::checkpoint : Migrate::restart;
    task.runtime = from_seconds(random.uniform(10, 600));
  }
  JobSpec job{.name = "trial"};
  if (random.chance(0.07)) {
    job.kind = JobKind::service;
    task.cores = 1_cores;
  } else if (random.chance(0.2)) {
    job.due_in = from_seconds(random.uniform(30, 1800));
  }
  if (task.count > 1 && random.chance(0.4)) job.links = {{0, 0, BitsPerSecond{1}}};
  job.tasks = {task};
  return job;
}

void Trial::submit_something() {
  if (!coordinator_answers()) return;
  if (random.chance(0.8)) logic().set_migration_policy(std::make_unique<RestlessMigration>());
  if (!accepted_.empty() && random.chance(0.1)) {
    const JobId id =
        *std::prev(accepted_.end(),
                   1 + static_cast<std::ptrdiff_t>(random.below(std::min<std::size_t>(accepted_.size(), 3))));
    excused_.insert(id);
    return logic().cancel(id, "owner", clock_of(head));
  }
  const Owner owner{.uid = static_cast<std::uint32_t>(random.below(2)), .name = "owner"};
  if (const auto id = logic().submit(draw_job(), owner, "", clock_of(head)))
    unconfirmed_.push_back({*id, after(logic().all_stored_by())});
}

void Trial::dealt(std::string_view kind, const Node* node) {
  ++verdict_.faults[kind];
  if (narrate_)
    say(fmt::format("FAULT {}: {}", node != nullptr ? fmt::format("h{}", number(node->id)) : "coordinator",
                    kind));
}

void Trial::deal_fault() {
  const Duration span = from_seconds(random.log_uniform(0.5, 400));
  Node& node = nodes.at(random.below(nodes.size()));
  const double lot = random.uniform();
  if (lot < 0.3) return deal_to_coordinator(span);
  if (lot < 0.65) return deal_to_agent(node, span);
  if (lot < 0.87) return deal_to_machine(node, span);
  deal_to_moves(node, span);
}

void Trial::deal_to_coordinator(Duration span) {
  switch (random.below(6)) {
    case 0:
    case 1:
      head.steps_to_crash = 1 + static_cast<int>(random.below(40));
      down_until_[&head] = now + span / 4;
      return dealt("crash", nullptr);
    case 2: head.frozen_until = now + span; return dealt("freeze", nullptr);
    case 3:
      disk_full = true;
      later(span, [this] { disk_full = false; });
      return dealt("full disk", nullptr);
    case 4:
      if (!coordinator_answers()) return;
      if (logic().cluster().settings.panic) return logic().resume("operator", clock_of(head));
      logic().panic("operator", clock_of(head));
      later(span, [this] {
        if (coordinator_answers() && !calm_) logic().resume("operator", clock_of(head));
      });
      return dealt("panic", nullptr);
    default:
      message_loss = random.uniform(0, 0.5);
      most_message_delay = from_seconds(random.log_uniform(0.01, 90));
      later(span, [this] {
        message_loss = 0;
        most_message_delay = 1ms;
      });
      return dealt("lost, repeated and late messages", nullptr);
  }
}

void Trial::deal_to_agent(Node& node, Duration span) {
  switch (random.below(5)) {
    case 0:
    case 1:
      node.steps_to_crash = 1 + static_cast<int>(random.below(12));
      down_until_[&node] = now + span / 4;
      return dealt("crash", &node);
    case 2: node.frozen_until = now + span; return dealt("freeze", &node);
    case 3:
      node.disk_full = true;
      later(span, [&node] { node.disk_full = false; });
      return dealt("full disk", &node);
    default:
      node.cut_off = true;
      later(span, [&node] { node.cut_off = false; });
      return dealt("partition", &node);
  }
}

void Trial::deal_to_machine(Node& node, Duration span) {
  switch (random.below(6)) {
    case 0:
      lose_mains(node);
      later(span, [this, &node, comes_back = random.chance(0.5)] {
        node.has_mains = true;
        if (comes_back) power_on(node);
      });
      return dealt("mains lost", &node);
    case 1:
      if (node.powered) return;
      node.never_boots = true;
      return dealt("never boots", &node);
    case 2: node.boots_late_by = 3 * span; return dealt("boots late", &node);
    case 3:
      node.bmc_always_says = random.chance(0.5);
      later(2 * span, [&node] { node.bmc_always_says.reset(); });
      return dealt("BMC lies", &node);
    case 4:
      node.switch_error = "the BMC does not answer";
      later(span, [&node] { node.switch_error.clear(); });
      return dealt("BMC fails", &node);
    default:
      node.shutdown_hangs = true;
      later(span, [&node] { node.shutdown_hangs = false; });
      return dealt("shutdown hangs", &node);
  }
}

void Trial::deal_to_moves(Node& node, Duration span) {
  const std::array obstacles{&Node::refuses_arrivals, &Node::dump_fails, &Node::restore_fails,
                             &Node::firewalled};
  bool& obstacle = node.*obstacles.at(random.below(obstacles.size()));
  obstacle = true;
  later(span, [&obstacle] { obstacle = false; });
  dealt("moves fail", &node);
}

void Trial::lose_mains(Node& node) {
  for (const auto& [attempt, record] : node.saved) excused_.insert(record.status.task.job);
  node.has_mains = false;
  cut_power(node);
}

void Trial::heal() {
  calm_ = true;
  message_loss = 0;
  most_message_delay = 1ms;
  disk_full = false;
  down_until_.clear();
  head.steps_to_crash = 0;
  head.frozen_until = std::min(head.frozen_until, now);
  for (Node& node : nodes) {
    node.steps_to_crash = 0;
    node.boots_late_by = {};
    node.has_mains = true;
    if (std::exchange(node.never_boots, false) && !node.agent) cut_power(node);
  }
}

// What the events ask of an operator: the power button of a host that is dead, and `wattle host resume`.
void Trial::tend_hosts() {
  for (Node& node : nodes) {
    const PowerRecord& power = host(node).record.power;
    if (!node.powered && (power.state == PowerState::on || power.state == PowerState::stuck)) power_on(node);
    if (power.state == PowerState::stuck) std::ignore = operate().resume(node.id);
  }
}

}  // namespace wattle::faults
