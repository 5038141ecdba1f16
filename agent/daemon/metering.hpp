#pragma once

#include <functional>
#include <future>

#include "agent/daemon/flows/flow_rates.hpp"
#include "agent/host/accounting/sampler.hpp"
#include "agent/host/engine/namer.hpp"
#include "agent/logic/agent.hpp"

namespace wattle::agent {

/// Samples the host, and tells the state machine what it and its attempts have used. It belongs to the loop's
/// thread.
class Metering {
 public:
  Metering(const platform::AgentConfig& config, const std::filesystem::path& state_folder, Sampler sampler,
           Agent& agent, platform::Mailbox& mailbox);

  Metering(const Metering&) = delete;
  ~Metering();

  std::function<void(const Tally&)> on_sample;
  std::function<void(const SampledContainer&)> on_ended;

  /// Call it every second.
  void tick(Time now);
  void sample();

  [[nodiscard]] Sampler& sampler() { return sampler_; }
  [[nodiscard]] const Sampler& sampler() const { return sampler_; }

 private:
  void note_trouble();
  void report_footprints(Time now);
  void report_curve();
  void save_curve();

  Agent& agent_;
  Sampler sampler_;
  Namer namer_;
  std::string trouble_;
  FlowRates flows_;
  Time flows_taken_;

  std::optional<std::filesystem::path>
      curve_folder_;  ///< Absent if there is nothing to learn, or no file to keep it in.
  std::optional<FittedCurve> reported_;
  Time footprints_due_;
  Time save_due_;
  std::future<void> saving_;
};

}  // namespace wattle::agent
