// The daemon's link to its cluster.

#include "agent/daemon/daemon.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;

// It bounds how long a stopping agent waits for a coordinator that is away.
constexpr Duration log_patience = 3s;

}  // namespace

// Tried each second, so that a token may arrive after the agent has started.
void Daemon::join_cluster() {
  if (!config_.cluster.token_file && !platform::Uplink::has_identity(state_folder_)) {
    if (std::exchange(uplink_trouble_, "alone").empty())
      log::info(
          "this host is in no cluster, so it meters, and resizes labelled containers; to join one, set "
          "[cluster] token_file");
    return;
  }
  auto uplink = platform::Uplink::open({.state_folder = state_folder_,
                                        .token_file = config_.cluster.token_file,
                                        .coordinator = config_.cluster.coordinator,
                                        .hardware_id = host_.facts.hardware_id});
  if (!uplink) {
    const std::string trouble = describe(uplink.error());
    if (std::exchange(uplink_trouble_, trouble) != trouble)
      log::warning("cannot join a cluster: {}", trouble);
    return;
  }
  uplink_.emplace(std::move(*uplink));
  uplink_trouble_.clear();
  history_.on_joined(*uplink_);
  logs_.emplace(engine_, *mailbox_, [this]() -> LogSink {
    return [channel = std::make_shared<platform::LogChannel>(uplink_->log_channel())](
               const platform::LogChunk& chunk) { return channel->send(chunk, log_patience); };
  });
  for (const AttemptId attempt : std::exchange(uncollected_, {})) perform(CollectLogs{attempt});
}

void Daemon::talk_to_coordinator() {
  if (!uplink_) return;
  const Time now = platform::now();
  for (const HostOrders& orders : uplink_->receive(now)) {
    if (!std::exchange(heard_from_coordinator_, true))
      log::info("connected to {} as {}", to_text(uplink_->coordinator()), uplink_->host_name());
    on_orders(orders, now);
  }
  const std::string trouble = uplink_->trouble() ? describe(*uplink_->trouble()) : "";
  if (std::exchange(uplink_trouble_, trouble) == trouble || trouble.empty()) return;
  heard_from_coordinator_ = false;
  log::warning("{}", trouble);
}

}  // namespace wattle::agent
