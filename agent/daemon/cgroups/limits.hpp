#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>

#include "agent/daemon/cgroups/limit_keeper.hpp"
#include "agent/daemon/cgroups/resize_log.hpp"
#include "agent/logic/agent.hpp"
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

  /// What is known of a container's limit.
  struct Standing {
    std::string name;
    std::optional<Cores> limit;     ///< Absent if it has none.
    std::optional<Cores> original;  ///< Its owner's, or the one that it was created with.
    std::optional<Cores> advised;
    bool resizable = true;
    ResizeLog log;
  };

  Limits(LimitKeeper keeper, platform::Mailbox& mailbox, Listener listener);

  /// No two may have one name. `created_with` is absent for a container that the agent did not start.
  void adopt(AttemptId id, const std::string& name, const std::string& group,
             std::optional<Cores> created_with);
  /// Takes effect at the next `flush`.
  void resize(const Resize& resize, Time now);
  void release(AttemptId id);
  void flush();
  /// Puts every original back, and only advises; or applies the latest advice, and goes on.
  void keep_hands_off(bool wanted);
  /// The same, by the host's own choice.
  void only_advise(bool wanted);
  /// Looks for other writers. Call it every second.
  void tick(Time now);

  /// Null if it has not been adopted.
  [[nodiscard]] const Standing* find(AttemptId id) const;
  [[nodiscard]] bool advises() const { return only_advises_ || hands_off_; }

  /// Puts the original limits back, and returns whether all are. Nothing may be called after it.
  bool restore();

  [[nodiscard]] const LimitCounts& counts() const { return counts_; }

 private:
  void change_course();
  void reconcile();
  void hand_back(std::vector<LimitEvent> events);
  void note(const LimitEvent& event);
  void note_owner(AttemptId id, const LimitEvent& event);

  LimitKeeper keeper_;
  platform::Mailbox& mailbox_;
  bool only_advises_;
  bool hands_off_;
  Listener listener_;
  LimitCounts counts_;
  std::map<AttemptId, Standing> standings_;
  std::map<std::string, AttemptId> ids_;  ///< By name.
  std::vector<AttemptId> resized_;        ///< Since the last flush.
  std::atomic<int> passes_waiting_ = 0;
  std::optional<platform::Workers> worker_;
};

/// Logs each failure, and returns whether there was none.
bool restore_limits(LimitKeeper& keeper);

/// Caps the group that confines an agent, unless it is systemd's or already has a limit.
Result<> cap_confining_group(LimitKeeper& keeper, LimitFiles& files, const std::string& group, Cores cores);

}  // namespace wattle::agent
