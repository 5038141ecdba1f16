#include "cli/study/measures.hpp"

#include <array>

namespace wattle::study {
namespace {

using sim::RunResult;

constexpr double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

template <std::uint64_t RunResult::*field>
constexpr Measure count(std::string_view name) {
  return {name, [](const RunResult& run) { return static_cast<double>(run.*field); }, true};
}

template <std::uint64_t RunResult::*field>
constexpr Measure share_of_tasks(std::string_view name) {
  return {name, [](const RunResult& run) {
            return share(static_cast<double>(run.*field), static_cast<double>(run.tasks));
          }};
}

template <Duration sim::Waits::*field>
constexpr Measure wait(std::string_view name) {
  return {name, [](const RunResult& run) { return to_seconds(run.waits.*field); }};
}

template <Joules sim::EnergyUse::*field>
constexpr Measure energy(std::string_view name) {
  return {name, [](const RunResult& run) { return kwh(run.energy.*field); }};
}

double unplaceable_tasks(const RunResult& run) {
  double sum = 0;
  for (const auto& entry : run.unplaceable) sum += static_cast<double>(entry.second);
  return sum;
}

constexpr std::array service{
    count<&RunResult::jobs>("jobs"),
    count<&RunResult::tasks>("tasks"),
    Measure{"work_core_hours", [](const RunResult& run) { return run.work.value / to_seconds(1h); }},
    share_of_tasks<&RunResult::late>("late_share"),
    share_of_tasks<&RunResult::rejected>("rejected_share"),
    Measure{"rejected_work_share",
            [](const RunResult& run) { return share(run.rejected_work.value, run.work.value); }},
    Measure{"unplaceable_tasks", unplaceable_tasks, true},
    Measure{"unmet_demand", [](const RunResult& run) { return run.unmet_demand.value_or(0); }},
    wait<&sim::Waits::mean>("mean_wait_seconds"),
    wait<&sim::Waits::p95>("p95_wait_seconds"),
    wait<&sim::Waits::longest>("longest_wait_seconds"),
    count<&RunResult::resizes>("resizes"),
    count<&RunResult::moves>("moves"),
    count<&RunResult::power_ons>("power_ons"),
    count<&RunResult::power_offs>("power_offs"),
    Measure{"slav", [](const RunResult& run) { return run.slav; }},
};

constexpr std::array energies{
    Measure{"energy_kwh", [](const RunResult& run) { return kwh(run.energy.total()); }},
    energy<&sim::EnergyUse::working>("working_kwh"),
    energy<&sim::EnergyUse::idle>("idle_kwh"),
    energy<&sim::EnergyUse::switching>("switching_kwh"),
    energy<&sim::EnergyUse::asleep>("asleep_kwh"),
    energy<&sim::EnergyUse::off>("standby_kwh"),
    Measure{"span_seconds", [](const RunResult& run) { return to_seconds(run.span); }},
    Measure{"resting_watts", [](const RunResult& run) { return run.resting_power.value; }},
};

}  // namespace

std::span<const Measure> service_measures() { return service; }
std::span<const Measure> energy_measures() { return energies; }

Joules energy_until(const RunResult& result, Duration span) {
  return result.energy.total() + result.resting_power * (span - result.span);
}

}  // namespace wattle::study
