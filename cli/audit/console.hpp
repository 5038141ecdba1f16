#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/audit/screen.hpp"
#include "platform/poll.hpp"
#include "platform/signals.hpp"

namespace wattle::cli {

struct FramePlan {
  Duration interval{};
  std::uint32_t count = 0;  ///< Zero is no end.
  bool json = false;

  [[nodiscard]] bool includes(std::uint32_t frame) const { return count == 0 || frame < count; }
};

/// The signals and keys that a view of `wattle top` heeds, and its screen unless its frames are printed.
class Console {
 public:
  Console(const platform::Signals& signals, const FramePlan& plan);

  [[nodiscard]] bool has_screen() const { return screen_.has_value(); }
  /// One of these is ready when there is input.
  [[nodiscard]] std::vector<platform::Watch> watches() const;
  /// The keys pressed since the last call, or nothing if it is time to quit. It never waits.
  std::optional<std::string> take_input();

 private:
  const platform::Signals& signals_;
  std::optional<Screen> screen_;
};

}  // namespace wattle::cli
