#include "agent/daemon/meter/sampler.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

namespace wattle::agent {
namespace {

// A capped container runs in bursts, so a shorter interval says little about its rate.
constexpr Duration least_span_for_a_rate = 200ms;

// How far a counter has moved. One that is new, missing or reset has not.
template <class T>
T step(std::optional<T>& last, std::optional<T> next) {
  const auto previous = std::exchange(last, next);
  return previous && next ? std::max(*next - *previous, T{}) : T{};
}

}  // namespace

Sampler::Sampler(Host host, CgroupMounts mounts, Meter meter, Moment now)
    : host_(std::move(host)), mounts_(std::move(mounts)), meter_(std::move(meter)), sampled_at_(now.time) {
  meter_.sample(host_activity(Duration::zero()), now);
}

const SampledContainer* Sampler::add(const RunningContainer& container, Since since,
                                     std::optional<Joules> earlier) {
  // Opened first: if the group then checks out, the id was not yet another process's.
  platform::Fd exit_signal(static_cast<int>(::syscall(SYS_pidfd_open, container.pid, 0)));
  const auto membership = read_kernel_file(host_.roots.procfs / fmt::format("{}/cgroup", container.pid));
  const auto group = find_container_group(membership.value_or(""), container.id, mounts_.v2);
  if (!group || mounts_.cpu.empty()) return nullptr;
  CpuCounters counters(mounts_, *group);
  const auto usage = counters.read();
  if (!usage) return nullptr;
  return &(containers_[container.id] = {.container = container,
                                        .group = *group,
                                        .usage = since == Since::now ? *usage : Usage{},
                                        .energy = earlier,
                                        .exit_signal = parked(std::move(exit_signal)),
                                        .counters = std::move(counters)});
}

CoreSeconds Sampler::read(SampledContainer& sampled, Duration span) {
  if (!sampled.counters) return {};
  const bool just_exited = exited_.contains(sampled.container.id);
  const CoreSeconds before = sampled.usage.cpu;
  const auto usage = sampled.counters->read();
  if (usage) {
    sampled.usage = *usage;
  } else {
    // The group went before its last reading. Without a signal, all we know is that it went in this interval.
    sampled.usage.cpu += sampled.recent_use * (just_exited ? span : span / 2);
  }
  if (!usage || just_exited) {
    sampled.out_of_memory = ran_out_of_memory(mounts_, sampled.group.memory);
    sampled.counters.reset();
    sampled.exit_signal.close();
  }
  const CoreSeconds used = std::max(sampled.usage.cpu - before, CoreSeconds{});
  if (span >= least_span_for_a_rate) sampled.recent_use = used / span;
  return used;
}

Activity Sampler::host_activity(Duration span) {
  Activity activity{.span = span, .machine = step(machine_cpu_, machine_cpu_time(host_.roots.procfs))};
  const bool confined = !host_.group.empty();
  activity.host = activity.machine;
  if (confined) {
    // By its path, since the engine makes the group only with its first container.
    const auto usage = CpuCounters(mounts_, {host_.group, host_.group}).read();
    activity.host = step(share_cpu_, std::optional(usage.value_or(Usage{}).cpu));
  }
  if (host_.facts.curve.memory > Watts{}) {
    const auto used =
        confined ? memory_in_use(mounts_, host_.group) : machine_memory_in_use(host_.roots.procfs);
    activity.memory_share = std::clamp(used.value_or(Bytes{}) / host_.size.memory, 0.0, 1.0);
  }
  if (host_.facts.curve.network > Watts{} && !confined) {
    const Bytes moved = step(traffic_, std::optional(machine_traffic(host_.roots.sysfs)));
    const double most_bytes = static_cast<double>(host_.size.bandwidth.value) / 8 * to_seconds(span);
    if (most_bytes > 0) activity.network_share = std::min(1.0, static_cast<double>(moved.value) / most_bytes);
  }
  return activity;
}

void Sampler::sample(Moment now) {
  const Duration span = now.time - std::exchange(sampled_at_, now.time);
  Activity activity = host_activity(span);
  std::vector<std::pair<SampledContainer*, CoreSeconds>> shares;
  for (auto& entry : containers_) {
    const CoreSeconds used = read(entry.second, span);
    activity.containers += used;
    shares.emplace_back(&entry.second, used);
  }
  exited_.clear();
  const auto price = meter_.sample(activity, now);
  if (!price) return;
  for (const auto& [sampled, used] : shares)
    sampled->energy = sampled->energy.value_or(Joules{}) + *price * used.value;
}

}  // namespace wattle::agent
