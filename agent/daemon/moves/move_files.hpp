#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/error.hpp"
#include "core/ids.hpp"
#include "core/units.hpp"

namespace wattle::agent {

/// What moves keep in the state folder. Any thread may use it.
class MoveFiles {
 public:
  enum class Kind {
    draft,      ///< A checkpoint that the engine is still sending.
    outgoing,   ///< The whole checkpoint of an attempt that ran here.
    incoming,   ///< The one that an attempt is to be restored from.
    stopping,   ///< A mark: the attempt was running when it was told to stop for a move.
    saving,     ///< A mark: the engine has been asked for its checkpoint, and may yet make one.
    restoring,  ///< A mark: the engine was asked to restore it, and what came of that is not known.
  };

  explicit MoveFiles(const std::filesystem::path& state_folder) : folder_(state_folder / "moves/v1") {}

  /// Makes the folder, which only the agent's user can enter.
  [[nodiscard]] Result<> open() const;
  [[nodiscard]] std::filesystem::path path(AttemptId attempt, Kind kind) const;
  [[nodiscard]] bool has(AttemptId attempt, Kind kind) const { return age(attempt, kind).has_value(); }
  /// Since it was last written. Absent if there is no such file.
  [[nodiscard]] std::optional<Duration> age(AttemptId attempt, Kind kind) const;
  /// It is on the disk when this returns.
  [[nodiscard]] Result<> mark(AttemptId attempt, Kind kind) const;
  void discard(AttemptId attempt, Kind kind) const;
  /// Every file of the attempts that `is_over` names.
  void discard_all(const std::function<bool(AttemptId)>& is_over) const;

  /// Fails unless the disk has room to move a task that uses this much memory.
  [[nodiscard]] Result<> check_room(Bytes memory) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace wattle::agent
