#pragma once

#include <memory>

#include "agent/host/sensors/nvidia.hpp"
#include "agent/logic/agent.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/mailbox.hpp"

namespace wattle::agent {

/// Tells the state machine which GPUs the host offers, and which of them are busy. A driver can hang, so
/// after the first look it is asked off the loop. It belongs to the loop's thread.
class GpuWatch {
 public:
  GpuWatch(const platform::AgentConfig& config, std::filesystem::path procfs, Agent& agent,
           std::shared_ptr<platform::Mailbox> mailbox);

  /// Call it every second.
  void tick(Time now);

 private:
  using Names = std::optional<std::vector<std::string>>;
  struct Look {
    std::vector<Gpu> gpus;
    std::vector<GpuSighting> sightings;
    std::string trouble;
  };

  /// With none `known`, it looks for them: the driver may load after the agent starts.
  static Look look(std::vector<Gpu> known, const Names& offered, const std::filesystem::path& procfs);
  void take(Look found);

  Names offered_;
  std::filesystem::path procfs_;
  Agent& agent_;
  std::shared_ptr<platform::Mailbox> mailbox_;
  std::vector<Gpu> gpus_;
  std::string trouble_;
  Time due_ = never;
};

}  // namespace wattle::agent
