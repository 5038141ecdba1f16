#include "agent/daemon/meter/meter.hpp"

#include <algorithm>

#include "platform/log.hpp"

namespace wattle::agent {
namespace {

// Below this share of its cores, and with its containers at rest, a machine shows its idle power.
constexpr double quiet_share = 0.05;
constexpr Cores containers_at_rest = 0.01_cores;
// The estimate of idle power moves this far towards each quiet second.
constexpr double idle_smoothing = 0.1;

}  // namespace

PowerCurve default_power_curve(Cores cores) {
  return {.idle = Watts{20} + Watts{2} * core_count(cores), .cpu = Watts{5} * core_count(cores)};
}

Meter::Meter(Setup setup, std::optional<Rapl> rapl) : setup_(setup), rapl_(std::move(rapl)) {
  if (rapl_) energy_ = {.source = EnergySource::rapl, .scope = EnergyScope::cpu};
}

std::optional<HostEnergy> Meter::energy() const {
  return energy_.metered > Duration::zero() ? std::optional(energy_) : std::nullopt;
}

Meter::Parts Meter::modelled(const Activity& activity, CoreSeconds busy) const {
  const PowerCurve& curve = setup_.curve;
  // A capped group spends its quota in bursts, so a short interval can show a share above 1. Cutting the
  // linear term off there would lose energy.
  const double share = busy / (setup_.host_cores * activity.span);
  return {.idle = curve.idle * activity.span,
          .active = (curve.cpu + curve.cpu_squared * std::min(share, 1.0)) * share * activity.span,
          .other =
              (curve.memory * activity.memory_share + curve.network * activity.network_share) * activity.span,
          .span = activity.span};
}

Meter::Parts Meter::measured(const Activity& activity, CoreSeconds busy, const RaplReading& reading) {
  const bool confined = setup_.host_cores < setup_.machine_cores;
  const CoreSeconds machine_busy = confined ? std::max(activity.machine, busy) : busy;
  const double share = std::min(1.0, machine_busy / (setup_.machine_cores * activity.span));
  const Joules idle_by_share = reading.energy * (1 - share);
  if (share < quiet_share && activity.containers < containers_at_rest * activity.span &&
      activity.span >= 500ms) {
    const Watts seen = idle_by_share / reading.span;
    idle_power_ = idle_power_ ? *idle_power_ + (seen - *idle_power_) * idle_smoothing : seen;
  }
  const Joules idle = idle_power_ ? std::min(*idle_power_ * reading.span, reading.energy) : idle_by_share;
  const Joules active = reading.energy - idle;
  if (!confined) return {.idle = idle, .active = active, .span = reading.span};
  return {.idle = idle * (setup_.host_cores / setup_.machine_cores),
          .active = busy > CoreSeconds{} ? active * (busy / machine_busy) : Joules{},
          .span = reading.span};
}

std::optional<RaplReading> Meter::read_rapl(Moment now) {
  const auto reading = rapl_->read(now);
  if (rapl_->trouble()) {
    const std::string trouble = describe(*rapl_->trouble());
    if (std::exchange(last_trouble_, trouble) != trouble)
      platform::log::warning("energy is not being measured: {}", trouble);
  } else if (!std::exchange(last_trouble_, {}).empty()) {
    platform::log::info("energy is being measured again");
  }
  return reading;
}

std::optional<Joules> Meter::sample(const Activity& activity, Moment now) {
  const auto reading = rapl_ ? read_rapl(now) : std::nullopt;
  if ((rapl_ && !reading) || activity.span <= Duration::zero()) return std::nullopt;

  // The host's counter is coarser than the containers', and can lag. What it still owes is taken off later.
  const CoreSeconds beyond_containers = activity.host - activity.containers - counted_early_;
  counted_early_ = std::clamp(beyond_containers * -1, CoreSeconds{}, CoreSeconds{1});
  const CoreSeconds busy = activity.containers + std::max(beyond_containers, CoreSeconds{});

  const Parts parts = reading ? measured(activity, busy, *reading) : modelled(activity, busy);
  const bool worked = busy > CoreSeconds{};
  const Joules containers = worked ? parts.active * (activity.containers / busy) : Joules{};
  energy_.containers += containers;
  energy_.system += parts.active - containers + parts.other;
  energy_.idle += parts.idle;
  energy_.metered += parts.span;
  return worked ? parts.active * (CoreSeconds{1} / busy) : Joules{};
}

}  // namespace wattle::agent
