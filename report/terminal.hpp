#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace wattle::report {

/// Whether what is written there can be drawn over: not so in a pipe, a file or an editor's shell.
inline bool takes_escape_codes(int fd) {
  const char* kind = std::getenv("TERM");
  return ::isatty(fd) != 0 && kind != nullptr && *kind != '\0' && std::string_view(kind) != "dumb";
}

}  // namespace wattle::report
