#pragma once

// What `run` and `Coprocess` share.

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "platform/fd.hpp"

namespace wattle::platform {

/// A child's exit is noticed by asking, since a grandchild may hold its pipes open long after.
inline constexpr int ask_every_ms = 5;

/// On failure `errno` says why.
[[nodiscard]] bool open_pipe(Fd& reader, Fd& writer);

/// A child's three streams. It gets no other descriptor of this process.
struct Wiring {
  int in = -1;  ///< Without one it reads /dev/null.
  int out = -1;
  int err = -1;             ///< Without one it shares this process's.
  bool own_session = true;  ///< Then it has no terminal, and leads a process group.
};

/// Starts `argv[0]`, looked up in PATH, with every signal at its default. Returns an `errno`, or 0.
int spawn(std::vector<std::string> argv, const std::map<std::string, std::string>& extra_env,
          const Wiring& wiring, pid_t& child);

/// Of a status from `waitpid`: 128 plus the signal's number, if one ended it.
int exit_code_of(int status);

}  // namespace wattle::platform
