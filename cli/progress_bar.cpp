#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/terminal.hpp"

namespace wattle::cli {

ProgressBar::ProgressBar() : on_terminal_(report::takes_escape_codes(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  if (drawn_ != started_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::show(double share, std::string_view note) {
  constexpr std::size_t width = 30;
  if (!on_terminal_ || Clock::now() - drawn_ < 100ms) return;
  drawn_ = Clock::now();
  share = std::clamp(share, 0.0, 1.0);
  const auto spent = std::chrono::floor<std::chrono::seconds>(drawn_ - started_);
  const std::string line = fmt::format("\r[{:<{}}] {:3.0f}%  {}  {}\x1b[K",
                                       std::string(static_cast<std::size_t>(share * width), '#'), width,
                                       100 * share, spent > 0s ? rounded(spent) : "0s", note);
  std::fputs(line.c_str(), stderr);
}

}  // namespace wattle::cli
