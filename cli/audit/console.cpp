#include "cli/audit/console.hpp"

#include <csignal>

namespace wattle::cli {

Console::Console(const platform::Signals& signals, const FramePlan& plan) : signals_(signals) {
  if (plan.count == 0 && !plan.json && Screen::is_possible()) screen_.emplace();
}

std::vector<platform::Watch> Console::watches() const {
  return {{.fd = signals_.fd()}, {.fd = screen_ ? screen_->keys() : -1}};
}

std::optional<std::string> Console::take_input() {
  while (const auto signal = signals_.take()) {
    if (*signal != SIGTSTP && *signal != SIGWINCH) return std::nullopt;
    if (*signal == SIGTSTP && screen_) screen_->suspend();
    if (*signal == SIGTSTP && !screen_) std::raise(SIGSTOP);
  }
  std::string keys;
  while (const auto key = screen_ ? screen_->take_key() : std::nullopt) {
    if (*key == 'q' || *key == 'Q') return std::nullopt;
    keys += *key;
  }
  return keys;
}

}  // namespace wattle::cli
