#pragma once

#include <filesystem>
#include <string>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platform/fd.hpp"

namespace wattle::platform {

/// A connection that carries bare bytes both ways once its request is answered, as an engine's `exec` does.
/// cpp-httplib cannot hand one over.
struct Duplex {
  int status = 0;
  std::string early;  ///< What came behind the headers.
  Fd socket;          ///< It blocks, for at most the patience that it was opened with.
};

Result<Duplex> post_and_take_over(const std::filesystem::path& socket, const std::string& target,
                                  const std::string& json, Duration patience);

}  // namespace wattle::platform
