#include "tests/coordinator/rig.hpp"

#include <algorithm>

#include "agent/logic/scaling/factory.hpp"
#include "coordinator/logic/explain.hpp"

namespace wattle::test {
namespace {

using State = agent::ContainerSighting::State;

}  // namespace

TaskSpec task(Cores cores, Duration runtime, Bytes memory, std::string image) {
  return {.name = "work", .image = std::move(image), .cores = cores, .memory = memory, .runtime = runtime};
}

JobSpec job_of(std::vector<TaskSpec> tasks) { return {.name = "test", .tasks = std::move(tasks)}; }

int Node::running() const {
  return static_cast<int>(std::count_if(containers.begin(), containers.end(), [](const auto& entry) {
    return entry.second.sighting.state == State::running;
  }));
}

Rig::Rig(std::uint64_t seed) : random{seed} { start_coordinator(); }

Node& Rig::add_host(Cores cores, Bytes memory, const std::function<void(HostFacts&)>& adjust) {
  const std::string name = "h" + std::to_string(nodes.size());
  Node& node = nodes.emplace_back();
  node.facts = {.hardware_id = "board-" + name,
                .address = name + ".example",
                .capacity = {cores, memory, BitsPerSecond{100}},
                .can_shut_down = true,
                .allowed = {.ports = {{8000, 8999}}}};
  if (adjust) adjust(node.facts);
  node.id = must(operate().invite(name, "join-" + name, false));
  must(logic().enrol(node.id, "key-" + name, node.facts.hardware_id, now));
  node.powered = true;
  start_agent(node);
  REQUIRE(run_until([&] { return host(node).reporting; }));
  return node;
}

Node& Rig::add_switched_host(const std::optional<PowerSwitch>& power_switch,
                             const std::function<void(HostFacts&)>& adjust) {
  Node& node = add_host(8_cores, 8_GiB, adjust);
  must(operate().change_power(
      node.id, {power_switch.value_or(IpmiSwitch{.address = "bmc-" + node.facts.address}), true}));
  must(operate().test_power(node.id));
  REQUIRE(run_until([&] { return host(node).proven(); }));
  node.shutdowns_begun = node.switch_ons = 0;
  return node;
}

JobId Rig::submit(JobSpec spec, const Owner& owner) {
  const JobId id = must(logic().submit(std::move(spec), owner, "", now));
  REQUIRE(run_until([&] { return disk.jobs.contains(id); }));
  return id;
}

std::string Rig::refusal_of(JobSpec spec, const Owner& owner) {
  const auto result = logic().submit(std::move(spec), owner, "", now);
  return result ? "accepted" : describe(result.error());
}

void Rig::set(std::string_view key, std::string_view value) {
  must(logic().set(key, value, "operator", now));
}

void Rig::run_for(Duration span) {
  later(span, [] {});
  const Time end = now + span;
  run_until([&] { return now >= end; }, span);
}

bool Rig::run_until(const std::function<bool()>& condition, Duration limit) {
  const Time give_up = now + limit;
  for (step(); !condition(); step()) {
    Time next = timers_.empty() ? never : timers_.begin()->first;
    if (logic_) next = std::min(next, logic_->next_wakeup());
    for (const Node& node : nodes) next = std::min(next, node.agent ? node.agent->next_wakeup() : never);
    if (next > give_up) return false;
    now = std::max(now, next);
  }
  return true;
}

void Rig::step() {
  while (!timers_.empty() && timers_.begin()->first <= now) timers_.extract(timers_.begin()).mapped()();
  if (logic_) {
    for (const Effect& effect : logic_->advance(now)) perform(effect);
  }
  for (Node& node : nodes) {
    if (!node.agent) continue;
    for (const agent::Effect& effect : node.agent->advance(now)) perform(node, effect);
  }
}

void Rig::later(Duration delay, std::function<void()> action) {
  timers_.emplace(now + delay, std::move(action));
}

void Rig::later_on(Node& node, Duration delay, std::function<void()> action) {
  later(delay, [&node, boots = node.boots, action = std::move(action)] {
    if (node.agent && node.boots == boots) action();
  });
}

void Rig::later_on_coordinator(Duration delay, std::function<void()> action) {
  later(delay, [this, starts_then = coordinator_starts_, action = std::move(action)] {
    if (logic_ && coordinator_starts_ == starts_then) action();
  });
}

void Rig::transmit(Node& node, const std::function<void()>& deliver) {
  if (node.cut_off || random.chance(message_loss)) return;
  const auto delay = [&] { return from_seconds(random.uniform(0.0005, to_seconds(most_message_delay))); };
  later(delay(), deliver);
  if (random.chance(message_loss)) later(delay(), deliver);
}

void Rig::kill_coordinator() {
  logic_.reset();
  unwritten_.clear();
}

void Rig::start_coordinator() {
  Records records{.counters = disk.counters, .settings = disk.settings, .moves = disk.moves};
  for (const auto& entry : disk.hosts) records.hosts.push_back(entry.second);
  for (const auto& entry : disk.jobs) {
    if (!entry.second.ended) records.jobs.push_back(entry.second);
  }
  for (const auto& entry : disk.tasks) records.tasks.push_back(entry.second);
  for (const auto& entry : disk.accounts) records.accounts.push_back(entry.second);
  ++coordinator_starts_;
  unwritten_.clear();
  logic_.emplace(must(Coordinator::create({.own_kernel_boot = "head"}, records, now)));
}

void Rig::commit(const Records& changes) {
  disk.counters = changes.counters;
  for (const JobRecord& job : changes.jobs) disk.jobs[job.id] = job;
  for (const TaskRecord& record : changes.tasks) disk.tasks[record.id] = record;
  for (const HostRecord& record : changes.hosts) disk.hosts[record.id] = record;
  for (const auto& [name, value] : changes.settings) disk.settings[name] = value;
  for (const AccountRecord& record : changes.accounts) disk.accounts[record.uid] = record;
  if (!changes.moves.empty()) disk.moves = changes.moves;
  disk.events.insert(disk.events.end(), changes.events.begin(), changes.events.end());
}

void Rig::write_waiting() {
  if (disk_full) return later_on_coordinator(1s, [this] { write_waiting(); });
  commit(unwritten_.front().changes);
  logic_->on_stored(unwritten_.front().id);
  unwritten_.pop_front();
}

void Rig::perform(const Effect& effect) {
  if (const auto* store = std::get_if<Store>(&effect)) {
    unwritten_.push_back(*store);
    later_on_coordinator(write_time, [this] { write_waiting(); });
  } else if (const auto* send = std::get_if<SendOrders>(&effect)) {
    Node& node = nodes.at(number(send->host));
    most_assignments_sent = std::max(most_assignments_sent, send->orders.run.size());
    transmit(node, [this, &node, orders = send->orders] {
      if (node.agent) node.agent->on_orders(orders, now);
    });
  } else if (const auto* on = std::get_if<SwitchOn>(&effect)) {
    Node& node = nodes.at(number(on->host));
    ++node.switch_ons;
    if (node.switch_error.empty() && !node.behind_a_router) power_on(node);
    later_on_coordinator(100ms, [this, &node] {
      logic_->on_switched_on(node.id, node.switch_error.empty() ? Result<>() : fail(node.switch_error), now);
    });
  } else {
    Node& node = nodes.at(number(std::get<ReadSwitch>(effect).host));
    later_on_coordinator(100ms, [this, &node] {
      logic_->on_switch_read(node.id, node.bmc_always_says.value_or(node.powered || node.asleep), now);
    });
  }
}

void Rig::start_agent(Node& node) {
  std::vector<agent::AttemptRecord> saved;
  node.offers.clear();
  saved.reserve(node.saved.size());
  for (const auto& entry : node.saved) saved.push_back(entry.second);
  node.agent.emplace(must(agent::Agent::create({.facts = node.facts,
                                                .boot = ++node.boots,
                                                .kernel_boot = std::to_string(node.kernel_boots),
                                                .scaling = "none",
                                                .make_policy = agent::scaling_factory(nullptr)},
                                               saved, now)));
  look_at_gpus(node);
  if (node.engine_starts_after > 0s) {
    node.agent->on_readiness("the engine is starting");
    later_on(node, node.engine_starts_after, [&node] { node.agent->on_readiness({}); });
  }
  later_on(node, engine_time, [this, &node] {
    for (const AttemptId attempt : node.agent->watched()) {
      const auto found = node.containers.find(attempt);
      node.agent->on_sighting(
          attempt, found == node.containers.end() ? agent::ContainerSighting{} : found->second.sighting, now);
    }
  });
}

void Rig::look_at_gpus(Node& node) const {
  std::vector<agent::GpuSighting> gpus(node.facts.capacity.gpus);
  for (int gpu = 0; gpu < std::ssize(gpus); ++gpu)
    gpus[gpu] = {"gpu" + std::to_string(gpu), gpu < node.gpus_in_outside_use};
  node.agent->on_gpus(gpus, now);
}

void Rig::cut_power(Node& node) {
  node.tasks_killed_by_power += node.running();
  // As Podman does after a power cut, the engine will claim that they exited with 0.
  for (auto& entry : node.containers) {
    agent::ContainerSighting& sighting = entry.second.sighting;
    if (sighting.state == State::running)
      sighting = {State::exited, sighting.started, std::nullopt, {.exit_code = 0}};
  }
  node.agent.reset();
  node.powered = false;
  ++node.kernel_boots;
}

void Rig::power_on(Node& node) {
  if (std::exchange(node.powered, true) || node.never_boots) return;
  node.asleep = false;
  node.booting = true;
  later(boot_time, [this, &node] {
    node.booting = false;
    start_agent(node);
  });
}

void Rig::prepare(Node& node, const Assignment& assignment) {
  if (restores(assignment)) return fetch(node, assignment, now + 1min);
  const std::string& image = assignment.spec->image;
  later_on(node, image == "slow" ? Duration{1min} : engine_time, [this, &node, assignment, image] {
    if (image == "missing" || node.starts_nothing) {
      return node.agent->on_ended(assignment.attempt,
                                  {.ending = Ending::not_started, .detail = "no such image"}, now);
    }
    if (node.cannot_pull && std::ranges::count(node.facts.images, image_key(image)) == 0) {
      return node.agent->on_ended(
          assignment.attempt,
          {.ending = Ending::not_started, .detail = "cannot pull", .obstacle = Obstacle::image_missing}, now);
    }
    // The daemon keeps each attempt's calls in order, so a removal never overtakes this.
    const agent::AttemptRecord* record = node.agent->find(assignment.attempt);
    if (record == nullptr || record->status.phase != AttemptPhase::preparing) return;
    node.containers.try_emplace(assignment.attempt, Node::Container{assignment, {.state = State::created}});
    node.agent->on_prepared(assignment.attempt);
  });
}

// Like a real engine, it would start a container that has run before, and it outlives the agent that asked.
void Rig::start(Node& node, AttemptId attempt) {
  const Assignment& assignment = node.agent->find(attempt)->assignment;
  Duration runtime = node.fails_tasks ? 1s : *assignment.spec->runtime;
  if (restores(assignment)) {
    if (node.restore_fails)
      return node.agent->on_ended(attempt, {.ending = Ending::not_started, .detail = "the restore failed"},
                                  now);
    runtime = node.checkpoints.at(attempt);
    node.containers.try_emplace(attempt, Node::Container{assignment});
  }
  Node::Container& container = node.containers.at(attempt);
  container.sighting = {.state = State::running, .started = now};
  ++starts[container.assignment.task];
  later_on(node, engine_time, [this, &node, attempt] {
    node.agent->on_started(attempt, now);
    node.agent->on_sighting(attempt, node.containers.at(attempt).sighting, now);
  });
  later(runtime,
        [this, &node, attempt, code = assignment.spec->image == "false" || node.fails_tasks ? 1 : 0] {
          end(node, attempt, {.exit_code = code});
        });
}

void Rig::end(Node& node, AttemptId attempt, const Outcome& outcome) {
  const auto found = node.containers.find(attempt);
  if (found == node.containers.end() || found->second.sighting.state != State::running) return;
  agent::ContainerSighting& sighting = found->second.sighting;
  sighting = {State::exited, sighting.started, now, outcome};
  ran[found->second.assignment.task] += now - *sighting.started;
  if (node.agent) node.agent->on_sighting(attempt, sighting, now);
}

void Rig::perform(Node& node, const agent::Effect& effect) {
  if (perform_move(node, effect) || perform_power(node, effect)) return;
  if (const auto* save = std::get_if<agent::Save>(&effect)) {
    later_on(node, write_time, [&node, write = *save] {
      for (const agent::AttemptRecord& record : write.put) node.saved[record.status.attempt] = record;
      for (const AttemptId attempt : write.erase) node.saved.erase(attempt);
      node.agent->on_saved(write.id);
    });
  } else if (const auto* send = std::get_if<agent::SendReport>(&effect)) {
    transmit(node, [this, &node, report = send->report] {
      if (logic_ && number(node.id) < logic_->cluster().hosts.size()) logic_->on_report(node.id, report, now);
    });
  } else if (const auto* to_prepare = std::get_if<agent::Prepare>(&effect)) {
    prepare(node, to_prepare->assignment);
  } else if (const auto* to_start = std::get_if<agent::Start>(&effect)) {
    start(node, to_start->attempt);
  } else if (const auto* stop = std::get_if<agent::Stop>(&effect)) {
    later(2 * engine_time, [this, &node, id = stop->attempt] { end(node, id, {.exit_code = 143}); });
  } else if (const auto* check = std::get_if<agent::CheckHealth>(&effect)) {
    later_on(node, engine_time,
             [this, &node, id = check->attempt] { node.agent->on_health(id, node.health, now); });
  } else if (const auto* collect = std::get_if<agent::CollectLogs>(&effect)) {
    later_on(node, engine_time, [&node, id = collect->attempt] { node.agent->on_logs_collected(id); });
  } else if (const auto* remove = std::get_if<agent::Remove>(&effect)) {
    node.containers.erase(remove->attempt);
    node.checkpoints.erase(remove->attempt);
    later_on(node, engine_time, [&node, id = remove->attempt] { node.agent->on_removed(id); });
  }
}

bool Rig::perform_power(Node& node, const agent::Effect& effect) {
  if (const auto* check = std::get_if<agent::CheckShutdown>(&effect)) {
    node.card_checked = check->wake_mac;
    later_on(node, 200ms, [this, &node, id = check->request] {
      node.agent->on_shutdown_checked(id, node.objections, now);
    });
  } else if (const auto* down = std::get_if<agent::ShutDown>(&effect)) {
    ++node.shutdowns_begun;
    if (node.shutdown_hangs) return true;
    later_on(node, shutdown_time, [this, &node, sleep = down->sleep] {
      cut_power(node);
      node.asleep = sleep;
    });
  } else if (const auto* relay = std::get_if<agent::Relay>(&effect)) {
    for (Node& other : nodes) {
      if (disk.hosts.at(other.id).power.power_switch == PowerSwitch(relay->target)) power_on(other);
    }
  } else if (const auto* hands_off = std::get_if<agent::HandsOff>(&effect)) {
    node.hands_off = hands_off->wanted;
  } else {
    return false;
  }
  return true;
}

Job Rig::stored(JobId id) const {
  std::vector<TaskRecord> tasks;
  for (auto entry = disk.tasks.lower_bound({id}); entry != disk.tasks.end() && entry->first.job == id;
       ++entry) {
    tasks.push_back(entry->second);
  }
  return Job(disk.jobs.at(id), tasks);
}

int Rig::count_events(std::string_view kind) const {
  return static_cast<int>(std::count_if(disk.events.begin(), disk.events.end(),
                                        [&](const Event& event) { return event.kind == kind; }));
}

std::string Rig::explain(JobId id) {
  const Job* live = logic().cluster().find_job(id);
  return coordinator::explain(logic(), live != nullptr ? *live : stored(id), now);
}

std::string Rig::explain(const Node& node) { return coordinator::explain(logic(), host(node), now); }

}  // namespace wattle::test
