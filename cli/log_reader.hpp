#pragma once

#include <vector>

#include "cli/client.hpp"
#include "cli/log_printer.hpp"

namespace wattle::cli {

/// Prints a task's output to this program's own streams.
LogPrinter printer_for(const std::string& name, bool one_of_many, bool as_json, bool raw);

/// Fetches a job's output from the coordinator and prints it, a round at a time.
class LogReader {
 public:
  /// `tasks` are from the job's JSON. With `raw`, a terminal gets the bytes as they are.
  LogReader(Client& client, std::uint64_t job, const std::vector<Json>& tasks, bool as_json, bool raw);

  /// Prints all that has come since the last round. Returns whether there was any.
  Fallible<bool> catch_up();
  /// Whether every task has ended, and all its output is printed.
  [[nodiscard]] bool finished() const;
  void flush();

 private:
  struct Cursor {
    std::uint32_t task = 0;
    std::string name;
    LogPrinter printer;
    platform::LogFrameDecoder decoder;
    std::uint64_t attempt = 0;
    std::uint64_t offset = 0;
    bool finished = false;
  };

  Fallible<bool> catch_up(Cursor& cursor);

  Client& client_;
  std::uint64_t job_;
  std::vector<Cursor> cursors_;
};

}  // namespace wattle::cli
