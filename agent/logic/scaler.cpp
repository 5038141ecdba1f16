#include "agent/logic/scaler.hpp"

#include <algorithm>

#include "agent/logic/scaling/guard.hpp"

namespace wattle::agent {
namespace {

/// A container with no estimate is taken to need as long as the others do on average. If none has one, each
/// is taken to be halfway.
void guess_unknown_work(HostView& host) {
  double known_seconds = 0;
  int known = 0;
  for (const ContainerView& container : host.containers) {
    if (container.basis == WorkBasis::unknown) continue;
    known_seconds += container.work_left.value / core_count(container.request);
    ++known;
  }
  for (ContainerView& container : host.containers) {
    if (container.basis != WorkBasis::unknown) continue;
    const CoreSeconds guess =
        known > 0 ? CoreSeconds{core_count(container.request) * known_seconds / known} : container.work_left;
    container.work_left = container.cautious_work_left = std::max(guess, container.request * host.slot);
  }
}

}  // namespace

Scaler::Scaler(Resources capacity, PowerCurve curve, Duration slot, std::unique_ptr<ScalingPolicy> policy,
               ScalerRules rules)
    : capacity_(capacity), curve_(curve), slot_(slot), policy_(std::move(policy)), rules_(rules) {}

void Scaler::set_policy(std::unique_ptr<ScalingPolicy> policy) {
  policy_ = std::move(policy);
  due_ = decided_;
}

void Scaler::set_slot(Duration slot) { slot_ = slot; }

void Scaler::add(AttemptId attempt, const ContainerTerms& terms, Time now) {
  if (containers_.empty()) due_ = never;
  containers_.insert_or_assign(attempt, TrackedContainer(terms, now));
  due_ = std::min(due_, now);
}

void Scaler::remove(AttemptId attempt, Time now) {
  if (containers_.erase(attempt) > 0 && policy_->shares_cores()) due_ = std::min(due_, now);
}

void Scaler::observe(AttemptId attempt, const Usage& usage, Time now) {
  const auto found = containers_.find(attempt);
  if (found == containers_.end()) return;
  found->second.observe(usage, now);
  if (policy_->shares_cores() && found->second.is_throttled_service() && has_room_to_raise(attempt, now))
    due_ = std::min(due_, now);
}

void Scaler::owner_set_limit(AttemptId attempt, Cores limit, Time now) {
  const auto found = containers_.find(attempt);
  if (found == containers_.end()) return;
  found->second.owner_set_limit(limit);
  due_ = std::min(due_, now);
}

Time Scaler::next_decision() const {
  if (containers_.empty()) return never;
  return due_ == never && policy_->shares_cores() ? decided_ + slot_ : due_;
}

std::vector<Resize> Scaler::decide(Time now) {
  decided_ = now;
  due_ = never;
  if (containers_.empty()) return {};
  for (auto& entry : containers_) entry.second.measure();
  const std::vector<Grant> grants = guarded_grants(*policy_, view(now));

  std::vector<Resize> cuts;
  std::vector<Resize> raises;
  auto grant = grants.begin();
  for (auto& [attempt, container] : containers_) {
    const auto [limit, reason] = *grant++;
    if (limit == container.limit()) continue;
    (limit < container.limit() ? cuts : raises).push_back({attempt, limit, reason});
    container.set_limit(limit);
  }
  cuts.insert(cuts.end(), raises.begin(), raises.end());
  return cuts;
}

HostView Scaler::view(Time now) const {
  HostView host{.capacity = capacity_, .curve = curve_, .slot = slot_};
  host.containers.reserve(containers_.size());
  for (const auto& [attempt, container] : containers_)
    host.containers.push_back(container.view(attempt, capacity_.cores, slot_, now));
  guess_unknown_work(host);
  return host;
}

bool Scaler::has_room_to_raise(AttemptId attempt, Time now) const {
  const HostView host = view(now);
  const ContainerView& container = *std::ranges::find(host.containers, attempt, &ContainerView::attempt);
  return container.limit + core_step <= std::min(container.ceiling, container.request + host.spare());
}

}  // namespace wattle::agent
