#include "agent/logic/scaler.hpp"

#include <algorithm>

namespace wattle::agent {
namespace {

// On a busy host many services are crowded by turns, and each decision reads every container.
constexpr Duration least_time_between_reliefs = 2s;

/// A container with no estimate is taken to need as long as the others do on average. If none has one, each
/// is taken to be halfway.
void guess_unknown_work(HostView& host) {
  const auto is_unknown = [](const ContainerView& container) {
    return container.basis == WorkBasis::unknown;
  };
  if (std::ranges::none_of(host.containers, is_unknown)) return;
  double known_seconds = 0;
  int known = 0;
  for (const ContainerView& container : host.containers) {
    if (is_unknown(container)) continue;
    known_seconds += container.work_left.value / core_count(container.request);
    ++known;
  }
  for (ContainerView& container : host.containers) {
    if (!is_unknown(container)) continue;
    const CoreSeconds guess =
        known > 0 ? CoreSeconds{core_count(container.request) * known_seconds / known} : container.work_left;
    container.work_left = container.cautious_work_left = std::max(guess, container.request * host.slot);
  }
}

}  // namespace

Scaler::Scaler(Resources capacity, PowerCurve curve, Duration slot, std::unique_ptr<ScalingPolicy> policy,
               ScalerRules rules)
    : host_cores_(capacity.cores),
      view_{.capacity = capacity, .curve = curve, .slot = slot},
      policy_(std::move(policy)),
      shares_cores_(policy_->shares_cores()),
      rules_(rules) {}

void Scaler::set_policy(std::unique_ptr<ScalingPolicy> policy) {
  policy_ = std::move(policy);
  shares_cores_ = policy_->shares_cores();
  unsettled_.clear();
  if (!shares_cores_) {
    for (const Entry& entry : containers_) unsettled_.push_back(entry.attempt);
  }
  due_ = decided_;
  for (auto& [attempt, service] : services_) resize_service(attempt, service);
}

void Scaler::set_slot(Duration slot) { view_.slot = slot; }

void Scaler::add(AttemptId attempt, const ContainerTerms& terms, Time now) {
  remove(attempt, now);
  if (terms.service && terms.found_at) {
    resize_service(attempt, services_.set(attempt, ServiceDemand(terms, host_cores_)));
    if (shares_slots()) note_change(now);
    return;
  }
  if (containers_.empty()) due_ = cut_due_ = never;
  const auto place = std::ranges::lower_bound(containers_, attempt, {}, &Entry::attempt);
  const TrackedContainer& container = containers_.insert(place, {attempt, {terms, now}})->container;
  const bool resizable = container.is_resizable(host_cores_);
  count(container, 1);

  if (terms.request > host_cores_ || terms.found_at ||
      (!shares_cores_ && resizable && policy_->raises_limits())) {
    unsettle(attempt, now);
  } else if (shares_slots()) {
    note_change(now);
    if (!rules_.decide_between_slots) cut_due_ = std::min(cut_due_, now);
  }
}

void Scaler::remove(AttemptId attempt, Time now) {
  if (const Entry* entry = find(attempt)) {
    count(entry->container, -1);
    containers_.erase(containers_.begin() + (entry - containers_.data()));
    std::erase(unsettled_, attempt);
  } else if (services_.find(attempt) != nullptr) {
    services_.erase(attempt);
    std::erase_if(service_resizes_, [&](const Resize& resize) { return resize.attempt == attempt; });
  } else {
    return;
  }
  if (shares_slots()) note_change(now);
}

void Scaler::count(const TrackedContainer& container, int sign) {
  resizable_ += container.is_resizable(host_cores_) ? sign : 0;
  requested_ += container.request(host_cores_) * sign;
}

void Scaler::observe(AttemptId attempt, const Usage& usage, Time now) {
  if (ServiceDemand* service = services_.find(attempt)) return observe_service(attempt, *service, usage, now);
  Entry* entry = find(attempt);
  if (entry == nullptr) return;
  entry->container.observe(usage, now);
  if (shares_cores_ && entry->container.is_throttled_service() && has_room_to_raise(entry->container))
    note_change(now);
}

void Scaler::observe_service(AttemptId attempt, ServiceDemand& service, const Usage& usage, Time now) {
  const bool was_crowded = service.is_crowded();
  service.observe(usage, now);
  resize_service(attempt, service);
  // No limit of its own can help it: the others must give back what they have above their requests.
  if (service.is_crowded() && !was_crowded && shares_slots())
    note_change(std::max(now, decided_ + least_time_between_reliefs));
}

void Scaler::resize_service(AttemptId attempt, ServiceDemand& service) {
  const ContainerView view = service.describe();
  const Grant grant = labelled_service_grant(*policy_, view);
  if (grant.limit == view.limit) return;
  service.set_limit(grant.limit);
  service_resizes_.push_back({attempt, grant.limit, grant.reason});
}

bool Scaler::needs_close_watch(AttemptId attempt, Time now) const {
  const ServiceDemand* service = services_.find(attempt);
  return shares_cores_ && service != nullptr && service->needs_close_watch(now);
}

void Scaler::owner_set_limit(AttemptId attempt, Cores limit, Time now) {
  if (ServiceDemand* service = services_.find(attempt)) {
    std::erase_if(service_resizes_, [&](const Resize& resize) { return resize.attempt == attempt; });
    service->owner_set_limit(limit);
    return resize_service(attempt, *service);
  }
  Entry* entry = find(attempt);
  if (entry == nullptr) return;
  count(entry->container, -1);
  entry->container.owner_set_limit(limit);
  count(entry->container, 1);
  unsettle(attempt, now);
}

Time Scaler::next_decision() const { return containers_.empty() ? never : std::min(cut_due_, policy_due()); }

Time Scaler::policy_due() const {
  if (due_ != never || !shares_slots()) return due_;
  return rules_.decide_between_slots ? decided_ + view_.slot : boundary_from(decided_ + Duration{1});
}

std::vector<Resize> Scaler::decide(Time now) {
  cut_due_ = never;
  if (!rules_.decide_between_slots && shares_cores_ && now < policy_due()) {
    look(now);
    return apply(cut_to_fit(view_));
  }
  decided_ = now;
  due_ = never;
  if (shares_cores_) {
    for (Entry& entry : containers_) entry.container.measure();
  }
  look(now);
  if (view_.containers.empty()) return {};
  return apply(guarded_grants(*policy_, view_, rules_.rescue_deadlines));
}

// A policy that does not share out the host sees only the containers that it has yet to settle.
void Scaler::look(Time now) {
  view_.now = now;
  view_.containers.clear();
  leave_room_for_services();
  const auto show = [&](const Entry& entry) {
    entry.container.describe(view_.containers.emplace_back(), view_.capacity.cores, view_.slot, now);
    view_.containers.back().attempt = entry.attempt;
  };
  if (shares_cores_) {
    for (const Entry& entry : containers_) show(entry);
  } else {
    for (const AttemptId attempt : unsettled_) show(*find(attempt));
    unsettled_.clear();
  }
  guess_unknown_work(view_);
}

void Scaler::leave_room_for_services() {
  Cores left = host_cores_;
  if (shares_cores_)
    for (const auto& entry : services_) left -= entry.second.held();
  view_.capacity.cores = std::max(left, std::min(requested_, host_cores_));
  view_.held_by_services = host_cores_ - view_.capacity.cores;
}

std::vector<Resize> Scaler::apply(const std::vector<Grant>& grants) {
  std::vector<Resize> resizes;
  for (const bool cuts : {true, false}) {
    for (std::size_t i = 0; i < grants.size(); ++i) {
      const ContainerView& container = view_.containers[i];
      if (cuts ? grants[i].limit >= container.limit : grants[i].limit <= container.limit) continue;
      if (resizes.empty()) resizes.reserve(grants.size());
      resizes.push_back({container.attempt, grants[i].limit, grants[i].reason});
      (shares_cores_ ? &containers_[i] : find(container.attempt))->container.set_limit(grants[i].limit);
    }
  }
  return resizes;
}

Scaler::Entry* Scaler::find(AttemptId attempt) {
  // Counters come for all containers in turn.
  ++last_found_;
  if (last_found_ >= containers_.size() || containers_[last_found_].attempt != attempt) {
    const auto found = std::ranges::lower_bound(containers_, attempt, {}, &Entry::attempt);
    if (found == containers_.end() || found->attempt != attempt) return nullptr;
    last_found_ = static_cast<std::size_t>(found - containers_.begin());
  }
  return &containers_[last_found_];
}

void Scaler::note_change(Time now) {
  due_ = std::min(due_, rules_.decide_between_slots ? now : boundary_from(now));
}

void Scaler::unsettle(AttemptId attempt, Time now) {
  due_ = std::min(due_, now);
  if (shares_cores_) return;
  const auto place = std::ranges::lower_bound(unsettled_, attempt);
  if (place == unsettled_.end() || *place != attempt) unsettled_.insert(place, attempt);
}

Time Scaler::boundary_from(Time time) const {
  return time + (view_.slot - time.time_since_epoch() % view_.slot) % view_.slot;
}

bool Scaler::has_room_to_raise(const TrackedContainer& container) const {
  const Cores cores = view_.capacity.cores;
  const Cores spare = std::max(cores - requested_, Cores{});
  return container.limit() + core_step <=
         std::min(container.ceiling(cores), container.request(cores) + spare);
}

}  // namespace wattle::agent
