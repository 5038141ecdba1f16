#include "agent/host/sensors/sensors.hpp"

#include <fmt/core.h>

#include "agent/host/sensors/nvidia.hpp"
#include "agent/host/sensors/poller.hpp"

namespace wattle::agent {
namespace {

std::string describe_meter(const Candidate& candidate, const Result<Power>& first) {
  std::string title(name_of(candidate.source));
  if (candidate.source == EnergySource::ipmi) title = "IPMI";
  if (candidate.source == EnergySource::redfish) title = "Redfish";
  if (candidate.source == EnergySource::command) title = "the command";
  if (candidate.source == EnergySource::url) title = "the meter at";
  if (!candidate.name.empty()) title += " " + candidate.name;
  if (first && !first->detail.empty()) title += fmt::format(" ({})", first->detail);
  return title + ": the whole host";
}

}  // namespace

Sensors::Sensors() = default;
Sensors::Sensors(Sensors&& other) noexcept = default;
Sensors& Sensors::operator=(Sensors&& other) noexcept = default;
Sensors::~Sensors() = default;

Sensors Sensors::open(const platform::MeterConfig& config, const KernelRoots& roots, Preference preference,
                      const std::vector<std::string>& own_gpus) {
  Sensors sensors;
  Rapl rapl(roots.sysfs, roots.procfs);
  std::vector<Candidate> candidates = find_candidates(config, roots);
  std::vector<std::pair<std::size_t, Error>> silent;
  const Choice choice = choose_source(config, preference, candidates, rapl, [&](std::size_t place) {
    Candidate& candidate = candidates[place];
    sensors.meter_ =
        std::make_unique<Poller>(std::vector{std::exchange(candidate.gauge, {})}, candidate.interval);
    sensors.meter_->await_first();
    const auto first = sensors.meter_->latest();
    if (!first) silent.emplace_back(place, first.error());
    return first.has_value();
  });
  for (const auto& [place, why] : silent)
    if (place != choice.candidate) sensors.passed_over_.push_back(why);

  sensors.source_ = choice.source;
  if (choice.candidate)
    sensors.description_ = describe_meter(candidates[*choice.candidate], sensors.meter_->latest());
  else
    sensors.meter_.reset();
  if (choice.source == EnergySource::rapl) sensors.description_ = "RAPL: the CPU packages and their memory";
  if (choice.source == EnergySource::rapl || (choice.candidate && rapl.has_zones()))
    sensors.rapl_ = std::move(rapl);
  if (config.gpus && preference != Preference::none) sensors.open_gpus(roots, {});
  if (config.gpus && preference == Preference::none && !own_gpus.empty()) sensors.open_gpus(roots, own_gpus);
  return sensors;
}

void Sensors::open_gpus(const KernelRoots& roots, const std::vector<std::string>& names) {
  auto found = find_nvidia_gpus(roots.procfs);
  if (!found) return passed_over_.push_back(found.error());
  std::vector<Gauge> gauges;
  for (Gpu& gpu : *found) {
    if (!names.empty() && std::ranges::none_of(names, std::bind_front(&Gpu::is_called, &gpu))) continue;
    // Asked through a copy, so that the poller's first reading is not a mean over a few microseconds.
    if (const auto power = Gauge(gpu.gauge)({}); !power) {
      passed_over_.push_back({gpu.name + " is not metered", power.error().cause, power.error().cure});
      continue;
    }
    gpus_.push_back({gpu.id, gpu.name});
    gauges.push_back(std::move(gpu.gauge));
  }
  if (gauges.empty()) return;
  gpu_poller_ = std::make_unique<Poller>(std::move(gauges), 1s);
  gpu_poller_->await_first();
}

Sensors::Readings Sensors::read(Moment now) {
  const auto cpu = rapl_ ? rapl_->read(now) : std::nullopt;
  Readings readings{.source = meter_ ? meter_->take(now) : cpu};
  Joules sum;
  for (std::size_t i = 0; i < gpus_.size(); ++i) {
    const auto reading = gpu_poller_->take(now, i);
    if (!reading) continue;
    gpus_[i].energy += reading->energy;
    sum += readings.each_gpu[gpus_[i].id] = reading->energy;
  }
  if (!gpus_.empty() && readings.each_gpu.size() == gpus_.size()) readings.gpus = sum;
  return readings;
}

std::optional<Error> Sensors::trouble() const {
  if (!meter_) return rapl_ ? rapl_->trouble() : std::nullopt;
  const auto latest = meter_->latest();
  return latest ? std::nullopt : std::optional(latest.error());
}

std::uint64_t Sensors::gaps() const {
  if (meter_) return meter_->gaps();
  return rapl_ ? rapl_->gaps() : 0;
}

}  // namespace wattle::agent
