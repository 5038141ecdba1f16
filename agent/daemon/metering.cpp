#include "agent/daemon/metering.hpp"

#include <algorithm>
#include <array>

#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

constexpr Duration curve_save_period = 10min;
// Each new curve costs the coordinator a write, and one that is nearly the same places nothing differently.
constexpr double change_worth_reporting = 0.02;

bool differ(const PowerCurve& a, const PowerCurve& b) {
  return std::ranges::any_of(std::array{0.0, 0.5, 1.0}, [&](double share) {
    return std::abs(a.at(share) / b.at(share) - 1) > change_worth_reporting;
  });
}

}  // namespace

Metering::Metering(const platform::AgentConfig& config, const std::filesystem::path& state_folder,
                   Sampler sampler, Agent& agent, platform::Mailbox& mailbox)
    : agent_(agent), sampler_(std::move(sampler)), namer_(config.engine.socket, mailbox) {
  sampler_.set_listener(
      {.found = [this](const SampledContainer& found) { namer_.ask(found, platform::now()); },
       .ended =
           [this](const SampledContainer& ended) {
             if (on_ended) on_ended(ended);
           }});
  if (sampler_.bpf() == nullptr && config.ebpf)
    platform::log::info("working from cgroup counters and PSI: {}", describe(sampler_.bpf_trouble()));
  if (sampler_.meter().source() != EnergySource::model) {
    const auto saved = read_fit(state_folder);
    if (saved) curve_folder_ = state_folder;
    if (saved && *saved) sampler_.restore(**saved);
    if (!saved)
      platform::log::warning("the power curve is learned afresh, and not kept: {}", describe(saved.error()));
  }
  flows_taken_ = sampler_.sample(Moment::now()).end;
  save_due_ = flows_taken_ + curve_save_period;
  report_curve();
}

Metering::~Metering() { save_curve(); }

void Metering::tick(Time now) {
  sample();
  if (ebpf::Counters* counters = sampler_.bpf(); counters != nullptr && now > flows_taken_)
    agent_.on_flows(flows_.sample(*counters, sampler_.containers(), now - std::exchange(flows_taken_, now)));
  namer_.retry(now);
  if (now >= footprints_due_) report_footprints(now);
  note_trouble();
  report_curve();
  if (now < save_due_) return;
  save_due_ = now + curve_save_period;
  if (!saving_.valid() || saving_.wait_for(0s) == std::future_status::ready) save_curve();
}

void Metering::report_footprints(Time now) {
  footprints_due_ = now + frame_length;
  const CgroupMounts& mounts = sampler_.mounts();
  for (const SampledContainer& container : sampler_.containers()) {
    if (!container.who->attempt || !container.running() || container.group.memory.empty()) continue;
    const auto memory = memory_in_use(mounts, container.group.memory);
    const NetworkUse network = container.network.value_or(NetworkUse{});
    if (memory)
      agent_.on_footprint(*container.who->attempt, {*memory, disk_traffic(mounts, container.group.cpu),
                                                    network.received + network.sent});
  }
}

void Metering::report_curve() {
  const auto fitted = sampler_.meter().fitted();
  if (!fitted || (reported_ && !differ(fitted->curve, reported_->curve))) return;
  if (!std::exchange(reported_, fitted))
    platform::log::info("the fitted power curve ({}) runs from {:.0f} W idle to {:.0f} W with all cores busy",
                        name_of(fitted->scope), fitted->curve.at(0).value, fitted->curve.at(1).value);
  agent_.on_fitted_curve(*fitted);
}

void Metering::save_curve() {
  if (!curve_folder_) return;
  saving_ = {};
  // One that is not written is only learned again, and the stores beside it tell of a full disk.
  saving_ = std::async(std::launch::async, [folder = *curve_folder_, fit = sampler_.meter().saved_fit()] {
    (void)write_fit(folder, fit);
  });
}

void Metering::sample() {
  const Tally tally = sampler_.sample(Moment::now());
  if (const auto energy = sampler_.meter().energy()) agent_.on_host_energy(*energy);
  for (const SampledContainer& container : sampler_.containers()) {
    if (!container.who->attempt) continue;
    if (container.gpu_energy) agent_.on_gpu_energy(*container.who->attempt, *container.gpu_energy);
    agent_.on_usage(*container.who->attempt, container.usage, container.energy, tally.end);
  }
  if (on_sample) on_sample(tally);
}

void Metering::note_trouble() {
  const auto error = sampler_.meter().sensors().trouble();
  const std::string trouble = error ? describe(*error) : "";
  if (std::exchange(trouble_, trouble) == trouble) return;
  if (error)
    platform::log::warning("energy is not being measured: {}", trouble);
  else
    platform::log::info("energy is being measured again");
}

}  // namespace wattle::agent
