#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/config/agent_config.hpp"
#include "platform/mailbox.hpp"

namespace wattle::agent {

struct ReadinessCheck {
  std::string subject;            ///< "the mount /srv"
  std::function<Result<>()> run;  ///< It may never return, so it owns all that it uses.
};

/// Mounts, then devices, then the site's command.
std::vector<ReadinessCheck> readiness_checks(const platform::AgentConfig::Readiness& config);

/// Runs the checks again and again, in order, up to the first that fails. One runs at a time, off the loop,
/// and one that hangs is waited for, so nothing piles up behind it. It belongs to the loop's thread.
class Readiness {
 public:
  Readiness(std::vector<ReadinessCheck> checks, Duration interval, Duration timeout,
            std::shared_ptr<platform::Mailbox> mailbox);

  /// The host takes no work until the new checks have passed.
  void replace(std::vector<ReadinessCheck> checks, Duration interval, Duration timeout);
  void advance(Time now);
  [[nodiscard]] Time next_wakeup() const { return due_; }

  /// Why the host can take no work; empty if it can.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  void start(std::size_t check, Time now);
  void finish(const Result<>& result, Time now);
  void conclude(std::string trouble);

  std::vector<ReadinessCheck> checks_;
  Duration interval_{};
  Duration timeout_{};
  unsigned generation_ = 0;  ///< Tells the answer of a check that has been replaced.
  std::shared_ptr<platform::Mailbox> mailbox_;
  std::optional<std::size_t> running_;
  Time due_ = never;  ///< The next round, or the deadline of the check that runs.
  std::string trouble_;
};

}  // namespace wattle::agent
