#include "agent/host/accounting/sampler.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace wattle::agent {
namespace {

// How far a counter has moved. One that is new, missing or reset has not.
template <class T>
T step(std::optional<T>& last, std::optional<T> next) {
  const auto previous = std::exchange(last, next);
  return previous && next ? std::max(*next - *previous, T{}) : T{};
}

// The two clocks wobble against each other by a little, which is no sleep.
Duration awake_between(Moment from, Moment to) {
  const Duration asleep = to.asleep - from.asleep;
  return std::max(to.time - from.time - (asleep > 100ms ? asleep : Duration::zero()), Duration::zero());
}

// Returns the part of its GPUs' energy that is in the host's figure.
Joules book_gpus(SampledContainer& container, const Bill& bill) {
  Joules in_total;
  for (const std::string& id : container.gpus) {
    const auto gpu = bill.held_gpus.find(id);
    if (gpu == bill.held_gpus.end()) continue;
    container.gpu_energy = container.gpu_energy.value_or(Joules{}) + gpu->second.drawn;
    in_total += gpu->second.in_total;
  }
  return in_total;
}

}  // namespace

Sampler::Sampler(Machine machine, CgroupMounts mounts, Meter meter, Result<ebpf::Counters> bpf)
    : machine_(std::move(machine)),
      bpf_trouble_(bpf ? Error{} : bpf.error()),
      tracker_(machine_, std::move(mounts), bpf ? std::optional(std::move(*bpf)) : std::nullopt),
      meter_(std::move(meter)) {}

const SampledContainer* Sampler::find(const std::string& id) const {
  const auto found = tracker_.containers().find(id);
  return found == tracker_.containers().end() ? nullptr : &found->second;
}

const SampledContainer* Sampler::claim(const std::string& id, AttemptId attempt,
                                       std::optional<Joules> earlier) {
  const auto found = tracker_.containers().find(id);
  if (found == tracker_.containers().end()) return nullptr;
  Tracker::Followed& container = found->second;
  container.who->attempt = attempt;
  if (!std::exchange(container.claimed, true) && earlier)
    container.energy = container.energy.value_or(Joules{}) + *earlier;
  return &container;
}

void Sampler::release(const std::string& id) {
  if (const auto found = tracker_.containers().find(id); found != tracker_.containers().end())
    found->second.claimed = false;
}

void Sampler::lend_gpus(const std::string& id, const std::vector<std::string>& gpus,
                        std::optional<Joules> earlier) {
  const auto found = tracker_.containers().find(id);
  if (found == tracker_.containers().end() || !found->second.gpus.empty()) return;
  // One that has just ended may still be listed with them.
  for (auto& other : tracker_.containers())
    std::erase_if(other.second.gpus, [&](const std::string& gpu) { return is_among(gpu, gpus); });
  found->second.gpus = gpus;
  if (!found->second.gpu_energy) found->second.gpu_energy = earlier;
}

Activity Sampler::host_activity(Duration span) {
  Activity activity{.span = span, .machine = step(machine_cpu_, machine_cpu_time(machine_.roots.procfs))};
  const bool confined = !machine_.group.empty();
  activity.host = activity.machine;
  if (confined) {
    // By its path, since the engine makes the group only with its first container.
    const auto usage = CpuCounters(mounts(), {machine_.group, machine_.group}).read();
    activity.host = step(share_cpu_, std::optional(usage.value_or(Usage{}).cpu));
  }
  if (machine_.curve.memory > Watts{}) {
    const auto used =
        confined ? memory_in_use(mounts(), machine_.group) : machine_memory_in_use(machine_.roots.procfs);
    activity.memory_share = std::clamp(used.value_or(Bytes{}) / machine_.size.memory, 0.0, 1.0);
  }
  if (machine_.curve.network > Watts{} && !confined) {
    const Bytes moved = step(traffic_, std::optional(machine_traffic(machine_.roots.sysfs)));
    const double most_bytes = static_cast<double>(machine_.size.bandwidth.value) / 8 * to_seconds(span);
    if (most_bytes > 0) activity.network_share = std::min(1.0, static_cast<double>(moved.value) / most_bytes);
  }
  if (network_) activity.predicted = network_->predict(span);
  return activity;
}

void Sampler::read_users(Tally& tally) {
  for (const auto& [uid, cpu] : tracker_.read_logins()) tally.users[uid].cpu = cpu;
  for (const Tally::Container& container : tally.containers) {
    const auto user = container.who->uid ? tally.users.find(*container.who->uid) : tally.users.end();
    if (user != tally.users.end()) user->second.cpu -= std::min(user->second.cpu, container.spent.cpu);
  }
}

Tally Sampler::sample(Moment now) {
  Tally tally{.end = now.time, .span = awake_between(sampled_at_.value_or(now), now)};
  sampled_at_ = now;
  tracker_.read_all(now.time);
  Activity activity = host_activity(tally.span);

  std::vector<Tracker::Followed*> billed;
  for (auto& [id, container] : tracker_.containers()) {
    container.billed_in_full = container.state == SampledContainer::State::ended;
    if (!container.running() && container.unbilled <= CoreSeconds{}) continue;
    activity.containers += container.unbilled;
    tally.containers.push_back({container.who, {.cpu = std::exchange(container.unbilled, {})}});
    billed.push_back(&container);
    activity.held_gpus.insert(activity.held_gpus.end(), container.gpus.begin(), container.gpus.end());
  }
  read_users(tally);
  for (const auto& entry : tally.users) activity.users += entry.second.cpu;

  const Bill bill = meter_.sample(activity, now);
  tally.busy = bill.busy;
  tally.gpus = bill.gpus;
  tally.energy = bill.energy;
  for (std::size_t i = 0; i < billed.size(); ++i)
    tally.containers[i].spent.energy = book_gpus(*billed[i], bill);
  if (!bill.energy) return tally;
  tally.active = bill.price * bill.busy.value;
  for (std::size_t i = 0; i < billed.size(); ++i) {
    Spent& spent = tally.containers[i].spent;
    spent.energy += bill.price * spent.cpu.value;
    billed[i]->energy = billed[i]->energy.value_or(Joules{}) + spent.energy;
  }
  for (auto& entry : tally.users) entry.second.energy = bill.price * entry.second.cpu.value;
  return tally;
}

}  // namespace wattle::agent
