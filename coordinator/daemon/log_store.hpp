#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "core/error.hpp"
#include "platform/transport/wire.hpp"

namespace wattle::coordinator {

/// Tasks' output, a file for each attempt, as its host framed it. Past the quota the oldest files go.
/// Its calls wait for the disk, so one worker thread makes them all.
class LogStore {
 public:
  static Result<LogStore> open(const std::filesystem::path& folder, Bytes quota);

  /// A smaller one makes room when the next log arrives.
  void set_quota(Bytes quota) { quota_ = quota; }

  /// Only what is on disk is acknowledged. A repeated or early chunk changes nothing.
  Result<platform::LogAck> append(const platform::LogChunk& chunk);

  struct Piece {
    std::string bytes;
    bool more = false;
    bool evicted = false;  ///< There is no file, and the quota may be why.
    AttemptId attempt{};
    bool earlier_evicted = false;  ///< `evicted`, of an attempt that was passed over.
  };
  [[nodiscard]] Result<Piece> read(AttemptId attempt, std::uint64_t offset) const;
  /// What follows that place in the logs of several attempts, which are in order and not none. All but the
  /// last must have ended. From an attempt that is not among them, it goes on with the next that is.
  [[nodiscard]] Result<Piece> read_on(std::span<const AttemptId> attempts, AttemptId reached,
                                      std::uint64_t offset) const;

 private:
  LogStore(std::filesystem::path folder, Bytes quota) : folder_(std::move(folder)), quota_(quota) {}
  [[nodiscard]] std::filesystem::path path_of(AttemptId attempt) const;
  void make_room(AttemptId spared);

  std::filesystem::path folder_;
  Bytes quota_;
  std::map<AttemptId, std::uint64_t> sizes_;
  Bytes total_;
  AttemptId evicted_through_{};
};

}  // namespace wattle::coordinator
