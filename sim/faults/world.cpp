// The world's time and network, and the coordinator's side of it.

#include "sim/faults/world.hpp"

#include <algorithm>
#include <utility>

namespace wattle::faults {
namespace {

using namespace coordinator;

bool crashes_now(Process& process) {
  return std::exchange(process.steps_to_crash, std::max(process.steps_to_crash - 1, 0)) == 1;
}

}  // namespace

Node& World::add_host(Cores cores, Bytes memory, const std::function<void(HostFacts&)>& adjust) {
  const std::string name = "h" + std::to_string(nodes.size());
  Node& node = nodes.emplace_back();
  node.facts = {.hardware_id = "board-" + name,
                .address = name + ".example",
                .capacity = {cores, memory, BitsPerSecond{100}},
                .can_shut_down = true,
                .allowed = {.ports = {{8000, 8999}}}};
  if (adjust) adjust(node.facts);
  node.id = granted(operate().invite(name, "join-" + name, false));
  granted(logic().enrol(node.id, "key-" + name, node.facts.hardware_id, now));
  node.powered = true;
  start_agent(node);
  if (!run_until([&] { return host(node).reporting; })) throw std::logic_error(name + " never reported");
  return node;
}

Node& World::add_switched_host(const std::optional<PowerSwitch>& power_switch,
                               const std::function<void(HostFacts&)>& adjust) {
  Node& node = add_host(8_cores, 8_GiB, adjust);
  granted(operate().change_power(
      node.id, {power_switch.value_or(IpmiSwitch{.address = "bmc-" + node.facts.address}), true}));
  granted(operate().test_power(node.id));
  if (!run_until([&] { return host(node).proven(); })) throw std::logic_error("a power test never passed");
  node.shutdowns_begun = node.switch_ons = 0;
  return node;
}

void World::run_for(Duration span) {
  later(span, [] {});
  const Time end = now + span;
  run_until([&] { return now >= end; }, span);
}

Time World::wakeup_of(const Process& process, Time on_its_clock) const {
  if (on_its_clock == never) return never;
  return std::max(std::max(on_its_clock, clock_of(process)) - process.clock_ahead, process.frozen_until);
}

bool World::run_until(const std::function<bool()>& condition, Duration limit) {
  const Time give_up = now + limit;
  for (step(); !condition(); step()) {
    Time next = timers_.empty() ? never : timers_.begin()->first;
    if (logic_) next = std::min(next, wakeup_of(head, logic_->next_wakeup()));
    for (const Node& node : nodes)
      if (node.agent) next = std::min(next, wakeup_of(node, node.agent->next_wakeup()));
    if (next > give_up) return false;
    now = std::max(now, next);
  }
  return true;
}

void World::step() {
  while (!timers_.empty() && timers_.begin()->first <= now) timers_.extract(timers_.begin()).mapped()();
  if (logic_ && head.frozen_until <= now) {
    for (const Effect& effect : logic_->advance(clock_of(head))) {
      if (crashes_now(head)) kill_coordinator();
      if (logic_) perform(effect);
    }
  }
  for (Node& node : nodes) {
    if (!node.agent || now < node.frozen_until) continue;
    for (const agent::Effect& effect : node.agent->advance(clock_of(node))) {
      if (crashes_now(node)) kill_agent(node);
      if (node.agent) perform(node, effect);
    }
  }
}

void World::later(Duration delay, std::function<void()> action) {
  timers_.emplace(now + delay, std::move(action));
}

void World::later_on(Node& node, Duration delay, std::function<void()> action) {
  later(delay, [this, &node, boots = node.boots, action = std::move(action)]() mutable {
    if (!node.agent || node.boots != boots) return;
    if (now < node.frozen_until) return later_on(node, node.frozen_until - now, std::move(action));
    action();
  });
}

void World::later_on_coordinator(Duration delay, std::function<void()> action) {
  later(delay, [this, starts_then = coordinator_starts_, action = std::move(action)]() mutable {
    if (!logic_ || coordinator_starts_ != starts_then) return;
    if (now < head.frozen_until) return later_on_coordinator(head.frozen_until - now, std::move(action));
    action();
  });
}

void World::transmit(Node& node, const std::function<void()>& arrive) {
  if (node.cut_off || random.chance(message_loss)) return;
  const auto delay = [&] { return from_seconds(random.uniform(0.0005, to_seconds(most_message_delay))); };
  later(delay(), arrive);
  if (random.chance(message_loss)) later(delay(), arrive);
}

void World::kill_coordinator() {
  logic_.reset();
  unwritten_.clear();
}

void World::start_coordinator() {
  ++coordinator_starts_;
  unwritten_.clear();
  head.frozen_until = {};
  logic_.emplace(granted(Coordinator::create({.own_kernel_boot = "head"}, load(), clock_of(head))));
}

Records World::load() {
  Records records{.counters = disk.counters, .settings = disk.settings, .moves = disk.moves};
  for (const auto& entry : disk.hosts) records.hosts.push_back(entry.second);
  for (const auto& entry : disk.jobs) {
    if (!entry.second.ended) records.jobs.push_back(entry.second);
  }
  for (const auto& entry : disk.tasks) records.tasks.push_back(entry.second);
  for (const auto& entry : disk.accounts) records.accounts.push_back(entry.second);
  return records;
}

void World::commit(const Records& changes) {
  disk.counters = changes.counters;
  for (const JobRecord& job : changes.jobs) disk.jobs[job.id] = job;
  for (const TaskRecord& record : changes.tasks) disk.tasks[record.id] = record;
  for (const HostRecord& record : changes.hosts) disk.hosts[record.id] = record;
  for (const auto& [name, value] : changes.settings) disk.settings[name] = value;
  for (const AccountRecord& record : changes.accounts) disk.accounts[record.uid] = record;
  if (!changes.moves.empty()) disk.moves = changes.moves;
  disk.events.insert(disk.events.end(), changes.events.begin(), changes.events.end());
}

void World::write_waiting() {
  if (disk_full) return later_on_coordinator(1s, [this] { write_waiting(); });
  const Store write = std::move(unwritten_.front());
  unwritten_.pop_front();
  commit(write.changes);
  if (crashes_now(head)) return kill_coordinator();
  confirm(write.id);
}

void World::write_waiting(Node& node) {
  if (node.disk_full) return later_on(node, 1s, [this, &node] { write_waiting(node); });
  const agent::Save write = std::move(node.unsaved.front());
  node.unsaved.pop_front();
  commit(node, write);
  if (crashes_now(node)) return kill_agent(node);
  node.agent->on_saved(write.id);
}

bool World::deliver(Node& node, const HostReport& report) {
  return number(node.id) < logic_->cluster().hosts.size() &&
         logic_->on_report(node.id, report, clock_of(head));
}

void World::perform(const Effect& effect) {
  if (const auto* store = std::get_if<Store>(&effect)) {
    unwritten_.push_back(*store);
    later_on_coordinator(write_time, [this] { write_waiting(); });
  } else if (const auto* send = std::get_if<SendOrders>(&effect)) {
    Node& node = nodes.at(number(send->host));
    most_assignments_sent = std::max(most_assignments_sent, send->orders.run.size());
    transmit(node, [this, &node, orders = send->orders] {
      later_on(node, {}, [this, &node, orders] { node.agent->on_orders(orders, clock_of(node)); });
    });
  } else if (const auto* on = std::get_if<SwitchOn>(&effect)) {
    Node& node = nodes.at(number(on->host));
    ++node.switch_ons;
    if (node.switch_error.empty() && !node.behind_a_router) power_on(node);
    later_on_coordinator(100ms, [this, &node] {
      logic_->on_switched_on(node.id, node.switch_error.empty() ? Result<>() : fail(node.switch_error),
                             clock_of(head));
    });
  } else {
    Node& node = nodes.at(number(std::get<ReadSwitch>(effect).host));
    later_on_coordinator(100ms, [this, &node] {
      logic_->on_switch_read(node.id, node.bmc_always_says.value_or(node.powered || node.asleep),
                             clock_of(head));
    });
  }
}

}  // namespace wattle::faults
