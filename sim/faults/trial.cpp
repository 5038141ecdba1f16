#include "sim/faults/trial.hpp"

#include <fmt/core.h>

#include "agent/store/state_store.hpp"
#include "coordinator/store/schema.hpp"
#include "coordinator/store/store.hpp"

namespace wattle::faults {
namespace {

using namespace coordinator;

constexpr Duration tick_period = 5s;
constexpr Duration storm_time = 25min;
constexpr Duration longest_calm = 6h;
constexpr Watts idle_draw{10};
constexpr Watts draw_per_core{5};

}  // namespace

Verdict run_trial(std::uint64_t seed, const Narrator& narrate) { return Trial(seed, narrate).run(); }

Trial::Trial(std::uint64_t seed, Narrator narrate)
    : World(seed),
      narrate_(std::move(narrate)),
      store_(granted(platform::Database::in_memory(store_schema()))) {}

Verdict Trial::run() {
  try {
    set_up();
    storm();
    calm();
    check_results();
  } catch (const std::exception& error) {
    broke(promise::no_crash, error.what());
  }
  verdict_.jobs = accepted_.size();
  return verdict_;
}

void Trial::set_up() {
  start_coordinator();
  const auto set = [&](std::string_view key, std::string_view value) {
    granted(logic().set(key, value, "operator", clock_of(head)));
  };
  for (const char* key : {"power.idle_time", "power.min_on", "power.min_off"}) set(key, "20s");
  set("power.max_cycles_per_day", "1000");
  set("hosts.lost_after", "3m");
  set("scaling", "water-fill");
  if (random.chance(0.5)) set("idle", "off-after");
  if (random.chance(0.5)) set("placement", random.chance(0.5) ? "elastic" : "first-fit");
  for (std::size_t hosts = 2 + random.below(4); hosts > 0; --hosts) {
    const std::optional<PowerSwitch> by_packet =
        WakeOnLanSwitch{.mac = fmt::format("02:00:00:00:00:{:02}", hosts)};
    add_switched_host(random.chance(0.25) ? by_packet : std::nullopt, [](HostFacts& facts) {
      facts.can_hand_over = true;
      facts.checkpoints = {.platform = "x86_64", .cpu_flags = "sse2"};
    });
  }
  write_time = from_seconds(random.log_uniform(0.001, 0.5));
  tick();
}

void Trial::storm() {
  // Some seeds are nearly quiet, and in others a fault is rarely alone.
  const double seconds_between_faults = random.log_uniform(10, 120);
  for (const Time end = now + storm_time; now < end && !verdict_.finding;) {
    const bool is_fault = random.chance(50 / (50 + seconds_between_faults));
    run_checked_for(from_seconds(random.exponential(1 / (1 / seconds_between_faults + 1.0 / 50))));
    if (is_fault) {
      deal_fault();
    } else {
      submit_something();
    }
  }
}

void Trial::calm() {
  if (verdict_.finding) return;
  say("the faults stop");
  heal();
  run_checked_for(1min);
  const Time panicked = now;
  logic().panic("operator", clock_of(head));
  run_checked_for(1min);
  for (const Node& node : nodes) {
    // A report that was long on its way makes even a frozen agent's host count as reporting.
    const bool has_heard = node.agent && node.has_recovered && node.frozen_until <= panicked &&
                           host(node).reporting && node.running() > 0;
    if (has_heard && !node.hands_off) broke(promise::limits_hold, host(node).name() + " ignores a panic");
  }
  logic().resume("operator", clock_of(head));
  for (const auto& [id, job] : disk.jobs)
    if (job.spec->kind == JobKind::service) logic().cancel(id, "owner", clock_of(head));

  for (const Time give_up = now + longest_calm; !verdict_.finding && !unfinished().empty();) {
    if (now > give_up) return broke(promise::finishes, unfinished());
    tend_hosts();
    run_checked_for(1min);
  }
}

void Trial::run_checked_for(Duration span) {
  later(span, [] {});
  const Time end = now + span;
  run_until(
      [&] {
        check_step();
        return now >= end || verdict_.finding;
      },
      span);
}

void Trial::tick() {
  restart_daemons();
  for (Node& node : nodes) meter(node);
  later(tick_period, [this] { tick(); });
}

// As systemd would.
void Trial::restart_daemons() {
  if (!has_coordinator() && down_until_[&head] <= now) {
    say("the coordinator starts");
    unconfirmed_.clear();
    if (!calm_ && random.chance(0.2)) {
      head.clock_ahead = from_seconds(random.uniform(-3600, 3600));
      dealt("clock set", nullptr);
    }
    start_coordinator();
  }
  for (Node& node : nodes) {
    const bool is_up = node.powered && !node.booting && !node.going_down && !node.never_boots;
    if (!node.agent && is_up && down_until_[&node] <= now) start_agent(node);
  }
}

void Trial::meter(Node& node) {
  Meter& meter = meters_.at(number(node.id));
  if (!node.agent || now < node.frozen_until) return;
  if (std::exchange(meter.boot, node.boots) != node.boots) meter.counted = {};
  meter.counted.idle += idle_draw * tick_period;
  meter.counted.metered += tick_period;
  for (auto& [attempt, container] : node.containers) {
    if (!container.runs()) continue;
    container.cpu += container.limit * tick_period;
    meter.counted.containers += draw_per_core * core_count(container.limit) * tick_period;
    node.agent->on_usage(attempt, {.cpu = container.cpu}, Joules{draw_per_core.value * container.cpu.value},
                         clock_of(node));
  }
  node.agent->on_host_energy(meter.counted);
}

void Trial::say(std::string_view line) const {
  if (narrate_) narrate_(now - began_, line);
}

void Trial::perform(Node& node, const agent::Effect& effect) {
  const auto* to_start = std::get_if<agent::Start>(&effect);
  if (to_start != nullptr) check_start(node, node.agent->find(to_start->attempt)->assignment);
  // A real shutdown stops containers at once, though a modelled one would let a short task end.
  if (std::holds_alternative<agent::ShutDown>(effect)) check_empty(node, "began to shut down");
  if (const auto* send = std::get_if<agent::SendReport>(&effect); send != nullptr && send->report.energy)
    meters_.at(number(node.id)).sent[node.boots] = send->report.energy->total();
  World::perform(node, effect);
}

bool Trial::deliver(Node& node, const HostReport& report) {
  if (!World::deliver(node, report)) return false;
  Joules& taken = meters_.at(number(node.id)).taken[report.stamp.boot];
  if (report.energy) taken = std::max(taken, report.energy->total());
  return true;
}

void Trial::confirm(WriteId write) {
  World::confirm(write);
  for (; !unconfirmed_.empty() && unconfirmed_.front().stored_by <= write; unconfirmed_.pop_front())
    accepted_.insert(unconfirmed_.front().id);
}

void Trial::go_off(Node& node) {
  ++verdict_.shutdowns;
  check_empty(node, "went off");
  World::go_off(node);
}

void Trial::commit(const Records& changes) {
  granted(store_.transaction([&] { return write_records(store_, changes); }));
  World::commit(changes);
  for (const Event& event : changes.events) {
    verdict_.moves += event.kind == "task.moved" ? 1 : 0;
    if (narrate_)
      say(fmt::format("{} {}{}: {}", event.kind, event.job ? fmt::format("job {} ", number(*event.job)) : "",
                      event.host, event.text));
  }
}

Records Trial::load() {
  Records records = granted(read_records(store_));
  check_loaded(records);
  for (const HostRecord& host : records.hosts) {
    Meter& meter = meters_.at(number(host.id));
    meter.loaded = {};
    for (const HostEnergy& energy : host.energy_before) meter.loaded += energy.total();
    meter.taken = {{host.boot, host.energy ? host.energy->total() : Joules{}}};
  }
  return records;
}

void Trial::commit(Node& node, const agent::Save& write) {
  platform::Database& state = states_.at(number(node.id));
  granted(state.transaction([&] { return agent::store(state, write); }));
  World::commit(node, write);
}

std::vector<agent::AttemptRecord> Trial::load(Node& node) {
  if (states_.size() <= number(node.id)) {
    states_.push_back(granted(platform::Database::in_memory(agent::state_schema())));
    meters_.emplace_back();
  } else if (!calm_ && verdict_.steps > 0 && random.chance(0.2)) {
    node.clock_ahead = from_seconds(random.uniform(-3600, 3600));
    dealt("clock set", &node);
  }
  if (narrate_) say(fmt::format("h{}'s agent starts", number(node.id)));
  agent::SavedState state = granted(agent::load_state(states_.at(number(node.id)), clock_of(node)));
  node.boots = state.boot;
  return std::move(state.attempts);
}

}  // namespace wattle::faults
