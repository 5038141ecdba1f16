#pragma once

#include <optional>

#include "core/messages.hpp"

namespace wattle::coordinator {

/// What its owner's estimate and earlier runs say of a task. Times are at its request.
struct Expectation {
  std::optional<Duration> runtime;
  std::optional<Duration> shortest;  ///< Like `longest`, absent until enough runs have been seen.
  std::optional<Duration> longest;
  /// The cores that it can turn into progress with next to no waste. At least its request.
  Cores width;
  Precedent precedent;
};

}  // namespace wattle::coordinator
