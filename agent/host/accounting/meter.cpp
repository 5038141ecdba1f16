#include "agent/host/accounting/meter.hpp"

#include <algorithm>

namespace wattle::agent {
namespace {

// Waking a sleeping package for one core can cost this much. What is more is the doing of disks or fans.
constexpr Watts most_for_a_core{50};

}  // namespace

Meter::Meter(Setup setup, Sensors sensors)
    : setup_(setup),
      sensors_(std::move(sensors)),
      energy_{.source = sensors_.source(), .scope = sensors_.scope()} {}

std::optional<HostEnergy> Meter::energy() const {
  return energy_.metered > Duration::zero() ? std::optional(energy_) : std::nullopt;
}

std::optional<FittedCurve> Meter::fitted() const {
  if (!fit_.curve()) return std::nullopt;
  PowerCurve curve = *fit_.curve();
  const double share = setup_.host_cores / setup_.machine_cores;
  return FittedCurve{{curve.idle * share, curve.cpu * share, curve.cpu_squared * share}, source(), scope()};
}

void Meter::restore(const SavedFit& saved) {
  if (saved.source == source() && saved.machine_cores == setup_.machine_cores) fit_.restore(saved.bands);
}

IdleBasis Meter::idle_basis() const {
  if (source() == EnergySource::model)
    return setup_.curve_is_configured ? IdleBasis::configured : IdleBasis::assumed;
  if (fit_.seen_idle()) return IdleBasis::seen;
  if (fit_.curve()) return IdleBasis::fitted;
  // A configured curve is of the whole host, and so says nothing of what RAPL counts.
  const bool comparable = setup_.curve_is_configured && scope() == EnergyScope::host && !confined();
  return comparable ? IdleBasis::configured : IdleBasis::assumed;
}

std::optional<Watts> Meter::idle_power() const {
  switch (idle_basis()) {
    case IdleBasis::seen: return fit_.seen_idle();
    case IdleBasis::fitted: return fit_.curve()->idle;
    case IdleBasis::configured: return setup_.curve.idle;
    case IdleBasis::assumed: break;
  }
  return std::nullopt;
}

Meter::Parts Meter::modelled(const Activity& activity, CoreSeconds busy) const {
  const PowerCurve& curve = setup_.curve;
  if (activity.predicted) {
    const Watts idle = std::min(curve.idle, *activity.predicted);
    const Joules above = (*activity.predicted - idle) * activity.span;
    const Joules active = std::min(above, Joules{most_for_a_core.value * busy.value});
    return {.idle = idle * activity.span, .active = active, .other = above - active, .span = activity.span};
  }
  // A capped group spends its quota in bursts, so a short interval can show a share above 1. Cutting the
  // linear term off there would lose energy.
  const double share = busy / (setup_.host_cores * activity.span);
  return {.idle = curve.idle * activity.span,
          .active = (curve.cpu + curve.cpu_squared * std::min(share, 1.0)) * share * activity.span,
          .other =
              (curve.memory * activity.memory_share + curve.network * activity.network_share) * activity.span,
          .span = activity.span};
}

Meter::Parts Meter::measured(const Activity& activity, CoreSeconds busy, const Reading& reading,
                             Joules gpus_at_work) {
  const CoreSeconds machine_busy = confined() ? std::max(activity.machine, busy) : busy;
  const double share = std::min(1.0, machine_busy / (setup_.machine_cores * activity.span));
  const Joules other = std::min(gpus_at_work, reading.energy);
  const Joules rest = reading.energy - other;
  fit_.add(share, rest, reading.span);

  const auto known = idle_power();
  const Joules idle = known ? std::min(*known * reading.span, rest) : rest * (1 - share);
  const Joules plausible = std::max(Joules{most_for_a_core.value * machine_busy.value}, rest * share);
  const Joules active = std::min(rest - idle, plausible);
  if (!confined())
    return {.idle = idle, .active = active, .other = other + (rest - idle - active), .span = reading.span};
  return {.idle = idle * (setup_.host_cores / setup_.machine_cores),
          .active = busy > CoreSeconds{} ? active * (busy / machine_busy) : Joules{},
          .span = reading.span};
}

// A meter of the whole host sees the GPUs too, and their work must not be shared out by CPU time.
std::map<std::string, Joules> Meter::gpus_above_idle(const Sensors::Readings& readings, Duration span) {
  std::map<std::string, Joules> above;
  if (scope() != EnergyScope::host || !readings.source) return above;
  for (const auto& [id, energy] : readings.each_gpu) {
    if (span >= 500ms && energy > Joules{}) {
      Watts& least = least_gpu_power_.try_emplace(id, energy / span).first->second;
      least = std::min(least, energy / span);
    }
    if (const auto least = least_gpu_power_.find(id); least != least_gpu_power_.end())
      above[id] = std::max(energy - least->second * span, Joules{});
  }
  return above;
}

Bill Meter::sample(const Activity& activity, Moment now) {
  const Sensors::Readings readings = sensors_.read(now);
  // The host's counter is coarser than the groups', and can lag. What it still owes is taken off later.
  const CoreSeconds in_groups = activity.containers + activity.users;
  const CoreSeconds beyond_groups = activity.host - in_groups - counted_early_;
  counted_early_ = std::clamp(beyond_groups * -1, CoreSeconds{}, CoreSeconds{1});
  Bill bill{.busy = in_groups + std::max(beyond_groups, CoreSeconds{}), .gpus = readings.gpus};
  for (const std::string& id : activity.held_gpus)
    if (const auto read = readings.each_gpu.find(id); read != readings.each_gpu.end())
      bill.held_gpus[id].drawn = read->second;
  if ((source() != EnergySource::model && !readings.source) || activity.span <= Duration::zero()) return bill;

  std::map<std::string, Joules> gpus = gpus_above_idle(readings, activity.span);
  Joules gpus_at_work;
  for (const auto& gpu : gpus) gpus_at_work += gpu.second;
  const Parts parts = readings.source ? measured(activity, bill.busy, *readings.source, gpus_at_work)
                                      : modelled(activity, bill.busy);
  // The two meters are not read at the same moment, so the GPUs can seem to draw more than the host.
  const double seen = gpus_at_work > parts.other ? parts.other / gpus_at_work : 1;
  Joules held;
  for (auto& [id, gpu] : bill.held_gpus) held += gpu.in_total = gpus[id] * seen;
  if (bill.busy > CoreSeconds{}) bill.price = parts.active * (CoreSeconds{1} / bill.busy);
  const Joules containers = std::min(bill.price * activity.containers.value, parts.active);
  bill.energy = {.source = source(),
                 .scope = scope(),
                 .containers = containers + held,
                 .system = parts.active - containers + std::max(parts.other - held, Joules{}),
                 .idle = parts.idle,
                 .metered = parts.span};
  energy_ += *bill.energy;
  return bill;
}

}  // namespace wattle::agent
