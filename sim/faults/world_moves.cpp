// The world's engines and agents as the ends of a move. An engine goes on with its work when its agent dies.

#include <algorithm>

#include "sim/faults/world.hpp"

namespace wattle::faults {

bool World::perform_move(Node& node, const agent::Effect& effect) {
  const auto* stop = std::get_if<agent::Stop>(&effect);
  if (stop != nullptr && stop->hand_over) {
    hand_over(node, stop->attempt);
  } else if (const auto* expect = std::get_if<agent::Expect>(&effect)) {
    later_on(node, expect->arrival.spec->image == "slow" ? Duration{1min} : engine_time,
             [&node, from = expect->arrival.from] {
               node.agent->on_expected(from, node.refuses_arrivals ? "its disk is full" : "");
             });
  } else if (const auto* offers = std::get_if<agent::Offers>(&effect)) {
    node.offers = offers->offers;
  } else {
    return false;
  }
  return true;
}

void World::hand_over(Node& node, AttemptId attempt) {
  if (node.dump_fails) {
    node.agent->on_hand_over_failed(attempt, "it has an open TCP connection");
    // As the daemon does, since the agent heeds no exit while it hands a container over.
    return show(node, attempt);
  }
  if (!std::exchange(node.containers.at(attempt).being_handed_over, true)) {
    later(move_step_time, [this, &node, attempt] {
      const auto found = node.containers.find(attempt);
      if (found == node.containers.end() ||
          found->second.sighting.state != agent::ContainerSighting::State::running)
        return;
      const Assignment& assignment = found->second.assignment;
      const Duration whole = restores(assignment) ? node.checkpoints.at(attempt) : *assignment.spec->runtime;
      node.checkpoints[attempt] = whole - (now - *found->second.sighting.started);
      end(node, attempt, {.ending = Ending::moved});
    });
  }
  later_on(node, move_step_time + engine_time, [this, &node, attempt] {
    if (const auto found = node.containers.find(attempt); found != node.containers.end()) {
      const agent::ContainerSighting& sighting = found->second.sighting;
      node.agent->on_ended(attempt, sighting.ended ? sighting.outcome : Outcome{.ending = Ending::lost},
                           clock_of(node));
    }
  });
}

void World::fetch(Node& node, const Assignment& assignment, Time give_up) {
  later_on(node, move_step_time, [this, &node, assignment, give_up] {
    const agent::AttemptRecord* record = node.agent->find(assignment.attempt);
    if (record == nullptr || record->status.phase != AttemptPhase::preparing) return;
    const Resumption& resumes = *assignment.resumes;
    const auto holds_it = [&](const Node& other) {
      if (!other.checkpoints.contains(resumes.from)) return false;
      if (!resumes.source) return &other == &node;
      const Offer offer{resumes.from, disk.hosts.at(node.id).key};
      return other.agent && !other.firewalled && disk.hosts.at(other.id).key == resumes.source->key &&
             std::ranges::find(other.offers, offer) != other.offers.end();
    };
    if (const auto source = std::ranges::find_if(nodes, holds_it); source != nodes.end())
      node.checkpoints[assignment.attempt] = source->checkpoints.at(resumes.from);
    if (node.checkpoints.contains(assignment.attempt)) return node.agent->on_prepared(assignment.attempt);
    if (now < give_up) return fetch(node, assignment, give_up);
    node.agent->on_ended(assignment.attempt, {.ending = Ending::not_started, .detail = "no checkpoint came"},
                         clock_of(node));
  });
}

}  // namespace wattle::faults
