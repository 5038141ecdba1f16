// The daemon's link to its cluster. `uplink_` is there exactly while the host has an identity.

#include "agent/daemon/daemon.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;

// It bounds how long a stopping agent waits for a coordinator that is away.
constexpr Duration log_patience = 3s;

}  // namespace

void Daemon::join_cluster() {
  if (!platform::has_identity(state_folder_)) {
    if (std::exchange(uplink_trouble_, "alone") != "alone" && !config_.cluster.token_file)
      log::info("this host is in no cluster; to join one, give `wattle join` a token from `wattle host add`");
    return;
  }
  auto uplink = platform::Uplink::open({.state_folder = state_folder_,
                                        .coordinator = config_.cluster.coordinator,
                                        .hardware_id = host_.facts.hardware_id,
                                        .coordinators = config_.cluster.coordinators});
  if (!uplink) {
    const std::string trouble = describe(uplink.error());
    if (std::exchange(uplink_trouble_, trouble) != trouble)
      log::warning("cannot join a cluster: {}", trouble);
    return;
  }
  uplink_.emplace(std::move(*uplink));
  uplink_trouble_.clear();
  history_.on_joined(*uplink_);
  if (logs_) return;
  logs_.emplace(engine_, *mailbox_,
                [first = std::make_shared<platform::LogChannel>(uplink_->log_channel())]() -> LogSink {
                  return [channel = std::make_shared<platform::LogChannel>(first->another())](
                             const platform::LogChunk& chunk) { return channel->send(chunk, log_patience); };
                });
  for (const AttemptId attempt : std::exchange(uncollected_, {})) perform(CollectLogs{attempt});
}

void Daemon::on_new_identity() {
  uplink_.reset();
  heard_from_coordinator_ = had_orders_ = false;
  join_cluster();
  agent_.on_orders({.stamp = {.boot = boot_}}, platform::now());
  last_word_.on_new_identity(platform::now());
  // Hands that are off stay off until the next coordinator has spoken.
  if (uplink_) return;
  follow_advice_setting();
  perform(HandsOff{false});
}

std::size_t Daemon::count_tasks() const {
  const std::vector<AttemptId> running = agent_.watched();
  const auto is_starting = [&](AttemptId attempt) {
    const AttemptRecord* record = agent_.find(attempt);
    return record != nullptr && record->status.phase < AttemptPhase::running;
  };
  return running.size() + std::ranges::count_if(ordered_to_run_, is_starting);
}

void Daemon::talk_to_coordinator() {
  const Time now = platform::now();
  joiner_.look(now);
  if (!uplink_) return;
  for (const HostOrders& orders : uplink_->receive(now)) {
    if (!std::exchange(heard_from_coordinator_, true))
      log::info("connected to {} as {}", to_text(uplink_->coordinator()), uplink_->host_name());
    on_orders(orders, now);
    ordered_to_run_.clear();
    for (const Assignment& assignment : orders.run) ordered_to_run_.push_back(assignment.attempt);
    joiner_.on_orders();
  }
  for (platform::ExecRequest& request : uplink_->take_exec_requests()) {
    const AttemptRecord* record = agent_.find(request.attempt);
    remote_commands_.start(std::move(request),
                           record != nullptr && record->status.phase == AttemptPhase::running,
                           uplink_->log_channel());
  }
  const std::optional<Error>& error = uplink_->trouble();
  const std::string trouble = error ? describe(*error) : "";
  if (std::exchange(uplink_trouble_, trouble) == trouble || !error) return;
  heard_from_coordinator_ = false;
  log::warning("{}", trouble);
  joiner_.on_trouble(*error);
}

}  // namespace wattle::agent
