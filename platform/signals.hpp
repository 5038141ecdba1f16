#pragma once

#include <initializer_list>
#include <optional>

#include "core/error.hpp"
#include "platform/fd.hpp"

namespace wattle::platform {

/// Turns signals into something that a loop can poll.
class Signals {
 public:
  /// Blocks these signals and ignores SIGPIPE. Call it before any thread starts: threads inherit the mask.
  static Result<Signals> catching(std::initializer_list<int> numbers);

  [[nodiscard]] int fd() const { return fd_.get(); }
  /// The next signal that has arrived. It never waits.
  [[nodiscard]] std::optional<int> take() const;

 private:
  explicit Signals(Fd fd) : fd_(std::move(fd)) {}
  Fd fd_;
};

}  // namespace wattle::platform
