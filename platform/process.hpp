#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::platform {

struct Command {
  std::vector<std::string> argv;           ///< No shell reads it. `argv[0]` is looked up in PATH.
  std::map<std::string, std::string> env;  ///< On top of this process's own.
  Duration deadline = 30s;                 ///< Then it is killed, with its process group.
  Bytes most_output = 64_KiB;              ///< Of each stream; the rest is read and dropped.
};

struct Exit {
  int code = 0;  ///< 128 plus the signal's number, if one ended it.
  bool timed_out = false;
  std::string out;
  std::string err;

  [[nodiscard]] bool succeeded() const { return code == 0 && !timed_out; }
};

/// Runs a program to its end, without a terminal, input, or any of this process's descriptors. It blocks,
/// so daemons call it on a worker. An error means that the program did not start.
Result<Exit> run(const Command& command);

}  // namespace wattle::platform
