#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/daemon/cgroups/limit_keeper.hpp"
#include "core/ids.hpp"
#include "platform/workers.hpp"

namespace wattle::agent {

struct LimitCounts {
  std::uint64_t resizes = 0;
  std::uint64_t drifts = 0;
  std::uint64_t owner_changes = 0;
  std::uint64_t failures = 0;
};

/// Runs a `LimitKeeper` on a thread of its own, since it waits for the disk and for systemd, and logs what it
/// finds. It belongs to the loop's thread.
class Limits {
 public:
  struct Listener {
    /// The limit is absent if the owner lifted it.
    std::function<void(AttemptId, std::optional<Cores>)> owner_changed;
    std::function<void(AttemptId)> not_resizable;
  };

  Limits(LimitKeeper keeper, platform::Mailbox& mailbox, Listener listener);

  void adopt(AttemptId attempt, const std::string& group, Cores request);
  void want(AttemptId attempt, Cores limit);
  void release(AttemptId attempt);
  /// Writes what is wanted, and looks for other writers.
  void reconcile();

  /// Puts the original limits back, and returns whether all are. Nothing may be called after it.
  bool restore();

  [[nodiscard]] const LimitCounts& counts() const { return counts_; }

 private:
  void note(const LimitEvent& event);

  LimitKeeper keeper_;
  Listener listener_;
  LimitCounts counts_;
  bool reconciling_ = false;
  bool asked_again_ = false;
  std::optional<platform::Workers> worker_;
};

/// Logs each failure, and returns whether there was none.
bool restore_limits(LimitKeeper& keeper);

/// Caps the group that confines an agent, unless it is systemd's or already has a limit.
Result<> cap_confining_group(LimitKeeper& keeper, LimitFiles& files, const std::string& group, Cores cores);

}  // namespace wattle::agent
