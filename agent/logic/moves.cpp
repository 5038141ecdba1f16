// This host as either end of a move.

#include <algorithm>
#include <utility>

#include "agent/logic/agent.hpp"

namespace wattle::agent {

void Agent::follow_moves(const HostOrders& orders, Time now) {
  if (!setup_.facts.can_hand_over) return;
  if (orders.offer != offers_) effects_.emplace_back(Offers{offers_ = orders.offer});

  auto before = std::exchange(move_answers_, {});
  // Whether it is new in the orders.
  const auto keep = [&](AttemptId id) {
    if (auto known = before.extract(id)) {
      move_answers_.insert(std::move(known));
      return false;
    }
    return move_answers_.try_emplace(id).second;
  };
  for (const Arrival& arrival : orders.expect) {
    if (keep(arrival.from)) effects_.emplace_back(Expect{arrival});
  }
  for (const AttemptId id : orders.hand_over) {
    keep(id);
    Attempt* attempt = lookup(id, AttemptPhase::running);
    if (attempt != nullptr && !attempt->recovering && !move_answers_[id]) stop(*attempt, Ending::moved, now);
  }
}

void Agent::on_expected(AttemptId from, std::string refusal) {
  const auto awaited = move_answers_.find(from);
  if (awaited == move_answers_.end()) return;
  awaited->second = std::move(refusal);
  report_due_ = at_once;
}

void Agent::on_hand_over_failed(AttemptId attempt, std::string why) {
  Attempt* found = lookup(attempt, AttemptPhase::running);
  if (found == nullptr || found->record.stop_cause != Ending::moved) return;
  found->record.stop_cause = found->stop_after_move ? std::optional(Ending::stopped) : std::nullopt;
  found->ask_again = {};
  save(*found);
  move_answers_[attempt] = why.empty() ? "its engine did not say why" : std::move(why);
  report_due_ = at_once;
}

}  // namespace wattle::agent
