#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/ids.hpp"
#include "core/units.hpp"
#include "platform/mailbox.hpp"
#include "platform/sql/database.hpp"

namespace wattle::platform {

/// A thread that commits all waiting writes in one transaction, so that they share one wait for the disk.
class GroupWriter {
 public:
  /// It runs again after a failed commit, so it must not use up what it captured.
  using Write = std::function<Result<>(Database&)>;

  /// Both are called on the loop's thread, through the mailbox.
  struct Listener {
    std::function<void(WriteId)> confirmed;    ///< This write and all before it are on disk.
    std::function<void(const Error&)> failed;  ///< After each failed try. Nothing is dropped.
  };

  /// The mailbox must outlive the writer.
  GroupWriter(Database database, Mailbox& mailbox, Listener listener, Duration retry_after = 1s);
  /// Tries once more to commit what waits.
  ~GroupWriter();

  void submit(WriteId id, Write write);

 private:
  struct Entry {
    WriteId id{};
    Write write;
  };
  void serve();
  Result<> commit(const std::vector<Entry>& group);

  Database database_;
  Mailbox& mailbox_;
  Listener listener_;
  Duration retry_after_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Entry> waiting_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace wattle::platform
