// The hosts' side of the world: their disks, engines and power.

#include <algorithm>

#include "agent/logic/scaling/factory.hpp"
#include "sim/faults/world.hpp"

namespace wattle::faults {
namespace {

using State = agent::ContainerSighting::State;

}  // namespace

std::vector<agent::AttemptRecord> World::load(Node& node) {
  ++node.boots;
  std::vector<agent::AttemptRecord> saved;
  saved.reserve(node.saved.size());
  for (const auto& entry : node.saved) saved.push_back(entry.second);
  return saved;
}

void World::commit(Node& node, const agent::Save& write) {
  for (const agent::AttemptRecord& record : write.put) node.saved[record.status.attempt] = record;
  for (const AttemptId attempt : write.erase) node.saved.erase(attempt);
}

void World::start_agent(Node& node) {
  node.offers.clear();
  node.unsaved.clear();
  node.frozen_until = {};
  node.has_recovered = node.hands_off = false;
  // The daemon begins by undoing what its log of resizes says.
  for (auto& [attempt, container] : node.containers)
    container.limit = container.wanted_limit = container.assignment.spec->cores;
  std::vector<agent::AttemptRecord> saved = load(node);
  node.agent.emplace(granted(agent::Agent::create({.facts = node.facts,
                                                   .boot = node.boots,
                                                   .kernel_boot = std::to_string(node.kernel_boots),
                                                   .scaling = node.scaling,
                                                   .make_policy = agent::scaling_factory(nullptr)},
                                                  std::move(saved), clock_of(node))));
  look_at_gpus(node);
  if (node.engine_starts_after > 0s) {
    node.agent->on_readiness("the engine is starting");
    later_on(node, node.engine_starts_after, [&node] { node.agent->on_readiness({}); });
  }
  later_on(node, engine_time, [this, &node] {
    // The daemon also removes what was made for an attempt whose record never reached the disk.
    std::erase_if(node.containers, [&](const auto& entry) {
      return entry.second.sighting.state == State::created && node.agent->find(entry.first) == nullptr;
    });
    for (const AttemptId attempt : node.agent->watched()) show(node, attempt);
    node.has_recovered = true;
  });
}

void World::show(Node& node, AttemptId attempt) const {
  const auto found = node.containers.find(attempt);
  agent::ContainerSighting sighting =
      found == node.containers.end() ? agent::ContainerSighting{} : found->second.sighting;
  for (std::optional<Time>* time : {&sighting.started, &sighting.ended})
    if (*time) **time += node.clock_ahead;
  node.agent->on_sighting(attempt, sighting, clock_of(node));
}

void World::look_at_gpus(Node& node) const {
  std::vector<agent::GpuSighting> gpus(node.facts.capacity.gpus);
  for (int gpu = 0; gpu < std::ssize(gpus); ++gpu)
    gpus[gpu] = {"gpu" + std::to_string(gpu), gpu < node.gpus_in_outside_use};
  node.agent->on_gpus(gpus, clock_of(node));
}

void World::cut_power(Node& node) {
  node.tasks_killed_by_power += node.running();
  // As Podman does after a power cut, the engine will claim that they exited with 0.
  for (auto& entry : node.containers) {
    agent::ContainerSighting& sighting = entry.second.sighting;
    if (sighting.state == State::running)
      sighting = {State::exited, sighting.started, std::nullopt, {.exit_code = 0}};
  }
  node.agent.reset();
  node.powered = node.booting = node.going_down = false;
  ++node.kernel_boots;
}

void World::power_on(Node& node) {
  if (!node.has_mains || std::exchange(node.powered, true) || node.never_boots) return;
  node.asleep = false;
  node.booting = true;
  later(boot_time + node.boots_late_by, [this, &node, kernel_boots = node.kernel_boots] {
    if (node.kernel_boots != kernel_boots) return;
    node.booting = false;
    start_agent(node);
  });
}

void World::prepare(Node& node, const Assignment& assignment) {
  if (restores(assignment)) return fetch(node, assignment, now + 1min);
  const std::string& image = assignment.spec->image;
  later_on(node, image == "slow" ? Duration{1min} : engine_time, [this, &node, assignment, image] {
    if (image == "missing" || node.starts_nothing) {
      return node.agent->on_ended(assignment.attempt,
                                  {.ending = Ending::not_started, .detail = "no such image"}, clock_of(node));
    }
    if (node.cannot_pull && std::ranges::count(node.facts.images, image_key(image)) == 0) {
      return node.agent->on_ended(
          assignment.attempt,
          {.ending = Ending::not_started, .detail = "cannot pull", .obstacle = Obstacle::image_missing},
          clock_of(node));
    }
    // The daemon keeps each attempt's calls in order, so a removal never overtakes this.
    const agent::AttemptRecord* record = node.agent->find(assignment.attempt);
    if (record == nullptr || record->status.phase != AttemptPhase::preparing) return;
    node.containers.try_emplace(assignment.attempt, Container{assignment, {.state = State::created}});
    node.agent->on_prepared(assignment.attempt);
  });
}

// Like a real engine, it would start a container that has run before, and it outlives the agent that asked.
void World::start(Node& node, AttemptId attempt) {
  const Assignment& assignment = node.agent->find(attempt)->assignment;
  Duration runtime = node.fails_tasks ? 1s : *assignment.spec->runtime;
  if (restores(assignment)) {
    if (node.restore_fails)
      return node.agent->on_ended(attempt, {.ending = Ending::not_started, .detail = "the restore failed"},
                                  clock_of(node));
    runtime = node.checkpoints.at(attempt);
    node.containers.try_emplace(attempt, Container{assignment});
  }
  Container& container = node.containers.at(attempt);
  container.sighting = {.state = State::running, .started = now};
  ++starts[container.assignment.task];
  later_on(node, engine_time, [this, &node, attempt] {
    node.agent->on_started(attempt, clock_of(node));
    show(node, attempt);
  });
  later(runtime,
        [this, &node, attempt, code = assignment.spec->image == "false" || node.fails_tasks ? 1 : 0] {
          end(node, attempt, {.exit_code = code});
        });
}

void World::end(Node& node, AttemptId attempt, const Outcome& outcome) {
  const auto found = node.containers.find(attempt);
  if (found == node.containers.end() || found->second.sighting.state != State::running) return;
  agent::ContainerSighting& sighting = found->second.sighting;
  sighting = {State::exited, sighting.started, now, outcome};
  ran[found->second.assignment.task] += now - *sighting.started;
  if (node.agent && node.frozen_until <= now) return show(node, attempt);
  later_on(node, {}, [this, &node, attempt] { show(node, attempt); });
}

void World::perform(Node& node, const agent::Effect& effect) {
  if (perform_move(node, effect) || perform_power(node, effect) || perform_limits(node, effect)) return;
  if (const auto* save = std::get_if<agent::Save>(&effect)) {
    node.unsaved.push_back(*save);
    later_on(node, write_time, [this, &node] { write_waiting(node); });
  } else if (const auto* send = std::get_if<agent::SendReport>(&effect)) {
    transmit(node, [this, &node, report = send->report] {
      later_on_coordinator({}, [this, &node, report] { deliver(node, report); });
    });
  } else if (const auto* to_prepare = std::get_if<agent::Prepare>(&effect)) {
    prepare(node, to_prepare->assignment);
  } else if (const auto* to_start = std::get_if<agent::Start>(&effect)) {
    start(node, to_start->attempt);
  } else if (const auto* stop = std::get_if<agent::Stop>(&effect)) {
    later(2 * engine_time, [this, &node, id = stop->attempt] { end(node, id, {.exit_code = 143}); });
  } else if (const auto* check = std::get_if<agent::CheckHealth>(&effect)) {
    later_on(node, engine_time,
             [this, &node, id = check->attempt] { node.agent->on_health(id, node.health, clock_of(node)); });
  } else if (const auto* collect = std::get_if<agent::CollectLogs>(&effect)) {
    later_on(node, engine_time, [&node, id = collect->attempt] { node.agent->on_logs_collected(id); });
  } else if (const auto* remove = std::get_if<agent::Remove>(&effect)) {
    node.containers.erase(remove->attempt);
    node.checkpoints.erase(remove->attempt);
    later_on(node, engine_time, [&node, id = remove->attempt] { node.agent->on_removed(id); });
  }
}

bool World::perform_power(Node& node, const agent::Effect& effect) {
  if (const auto* check = std::get_if<agent::CheckShutdown>(&effect)) {
    node.card_checked = check->wake_mac;
    later_on(node, 200ms, [this, &node, id = check->request] {
      node.agent->on_shutdown_checked(id, node.objections, clock_of(node));
    });
  } else if (const auto* down = std::get_if<agent::ShutDown>(&effect)) {
    ++node.shutdowns_begun;
    if (node.shutdown_hangs) return true;
    node.going_down = true;
    later(shutdown_time, [this, &node, kernel_boots = node.kernel_boots, sleep = down->sleep] {
      if (node.kernel_boots != kernel_boots) return;
      go_off(node);
      node.asleep = sleep;
    });
  } else if (const auto* relay = std::get_if<agent::Relay>(&effect)) {
    for (Node& other : nodes) {
      if (disk.hosts.at(other.id).power.power_switch == PowerSwitch(relay->target)) power_on(other);
    }
  } else {
    return false;
  }
  return true;
}

bool World::perform_limits(Node& node, const agent::Effect& effect) {
  if (const auto* resize = std::get_if<agent::Resize>(&effect)) {
    if (const auto found = node.containers.find(resize->attempt); found != node.containers.end())
      found->second.wanted_limit = resize->limit;
  } else if (const auto* hands_off = std::get_if<agent::HandsOff>(&effect)) {
    node.hands_off = hands_off->wanted;
  } else {
    return false;
  }
  for (auto& [attempt, container] : node.containers)
    container.limit = node.hands_off ? container.assignment.spec->cores : container.wanted_limit;
  return true;
}

}  // namespace wattle::faults
