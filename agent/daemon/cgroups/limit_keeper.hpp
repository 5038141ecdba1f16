#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/daemon/cgroups/limit_files.hpp"
#include "platform/sql/database.hpp"

namespace wattle::agent {

struct LimitEvent {
  enum class Kind { resized, drifted, found_limited, owner_changed, failed };

  Kind kind = Kind::resized;
  std::string container;
  std::optional<Cores> limit;  ///< The owner's; absent if the owner lifted it.
  Error error;
};

/// The one writer of CPU limits. Each change is in a journal before it is in the kernel, so that the
/// originals can come back after a crash. One thread uses it at a time; calls block.
class LimitKeeper {
 public:
  static Result<LimitKeeper> open(const std::filesystem::path& state_folder, LimitFiles& files);

  /// Takes the limit that the container has now as its original. If that is not the one that it was
  /// `created_with`, its owner has changed it; without that, any limit is its owner's. An error says why the
  /// container cannot be resized.
  Result<> adopt(const std::string& container, const std::string& group, std::optional<Cores> created_with);
  /// Takes effect at the next `reconcile` or `hurry`, held to the owner's ceiling. Nothing leaves it as it
  /// is.
  void want(const std::string& container, std::optional<Cores> limit);
  /// For a container that has ended. If its group is still there, that gets its original back.
  void release(const std::string& container);

  /// While `wanted`, every limit is held at its original, which takes no room on the disk. It takes effect at
  /// the next `reconcile`, and a keeper that opens this folder later starts the same way.
  void keep_hands_off(bool wanted) { hands_off_ = wanted; }
  [[nodiscard]] bool keeps_hands_off() const { return hands_off_; }
  /// The same, but forgotten when the process ends.
  void only_advise(bool wanted) { only_advises_ = wanted; }
  [[nodiscard]] bool only_advises() const { return only_advises_; }

  /// Reads every limit, notices who else has written, and writes what differs from what is wanted.
  std::vector<LimitEvent> reconcile();
  /// The same for one container, and systemd is only told at the next `reconcile`.
  std::vector<LimitEvent> hurry(const std::string& container);

  /// Puts back all that the journal holds, but for limits that someone else has changed since. Each failure
  /// names its container, and stays in the journal.
  std::vector<Error> restore_all();

 private:
  /// One group that limits a container: its own, or crun's child.
  struct Level {
    std::string group;
    std::uint64_t inode = 0;
    Quota original;
    Quota current;     ///< As last read or written.
    Quota intended;    ///< As the journal has it.
    Quota in_systemd;  ///< What a reload would bring back.
    bool journalled = false;
  };
  struct Kept {
    std::vector<Level> levels;  ///< Parent first.
    std::optional<Cores> wanted;
    std::optional<Cores> ceiling;
    std::optional<Cores> above;               ///< The tightest limit of the groups that it lies in.
    std::optional<std::string> last_failure;  ///< Its cause.
  };
  struct Change {
    const std::string* container;
    Kept* kept;
    Level* level;
    Quota quota;
    bool repair;
  };

  LimitKeeper(platform::Database journal, LimitFiles& files, std::filesystem::path hands_off_mark);

  [[nodiscard]] bool holds_back() const { return hands_off_ || only_advises_; }
  void update_mark();
  bool look_for_other_writers(const std::string& container, Kept& kept);
  void plan(const std::string& container, Kept& kept, std::vector<Change>& changes);
  void carry_out(std::vector<Change>& changes, bool tell_systemd);
  void fall_back_on_original(const Change& change);
  void note_failure(const std::string& container, Kept& kept, const Level& level, const Error& error);
  [[nodiscard]] bool exists(const Level& level) const;
  Result<> record(const std::vector<Change>& changes);
  Result<> write_and_read_back(const std::string& group, const Quota& quota);
  Result<> tell_systemd(Level& level);
  Result<> restore(const Level& level);

  platform::Database journal_;
  LimitFiles* files_;
  std::filesystem::path hands_off_mark_;  ///< An empty file.
  bool marked_ = false;
  bool hands_off_ = false;
  bool only_advises_ = false;
  std::map<std::string, Kept> kept_;
  std::vector<std::string> released_groups_;
  std::vector<LimitEvent> events_;
};

}  // namespace wattle::agent
