#pragma once

#include <chrono>
#include <string_view>

namespace wattle::cli {

/// One line on standard error, if that is a terminal that can redraw it. It is wiped at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double share, std::string_view note);

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_ = started_;
};

}  // namespace wattle::cli
