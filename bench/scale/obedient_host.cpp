#include "bench/scale/obedient_host.hpp"

#include <algorithm>
#include <utility>

namespace wattle::bench {

ObedientHost::ObedientHost(std::uint32_t index, Time now) {
  // Five generations of hardware.
  const double age = 1 + 0.1 * (index % 5);
  const PowerCurve curve{.idle = Watts{90 * age}, .cpu = Watts{200 * age}};
  report_ = {.stamp = {.boot = 1},
             .sent = now,
             .facts = {.hardware_id = "board-" + std::to_string(index),
                       .address = "h" + std::to_string(index) + ".example",
                       .capacity = {32_cores, 128_GiB, BitsPerSecond{10'000'000'000}},
                       .curve = curve,
                       .fitted = FittedCurve{curve, EnergySource::ipmi, EnergyScope::host},
                       .can_shut_down = true,
                       .can_hand_over = true},
             .energy = HostEnergy{.source = EnergySource::ipmi}};
}

void ObedientHost::obey(const HostOrders& orders, Time now) {
  report_.stamp.epoch = orders.stamp.epoch;
  for (const Assignment& given : orders.run) {
    if (std::ranges::count(report_.attempts, given.attempt, &AttemptStatus::attempt) > 0) continue;
    report_.attempts.push_back({.attempt = given.attempt,
                                .task = given.task,
                                .submitted = given.submitted,
                                .phase = AttemptPhase::running,
                                .request = given.spec->cores,
                                .memory = given.spec->memory,
                                .limit = given.spec->cores,
                                .started = now});
  }
}

const HostReport& ObedientHost::report(Time now) {
  const Duration span = now - std::exchange(report_.sent, now);
  ++report_.stamp.generation;
  report_.energy->idle += report_.facts.curve.idle * span;
  report_.energy->metered += span;
  for (AttemptStatus& status : report_.attempts) {
    const Joules used = Watts{6} * core_count(status.limit) * span;
    status.consumed.cpu += status.limit * span;
    status.consumed.energy = status.consumed.energy.value_or(Joules{}) + used;
    report_.energy->containers += used;
  }
  return report_;
}

}  // namespace wattle::bench
