#pragma once

#include <array>
#include <functional>
#include <string>

#include "platform/log_frames.hpp"

namespace wattle::cli {

/// Turns one task's output into what is written, keeping its two streams apart.
class LogPrinter {
 public:
  struct Style {
    std::string prefix;  ///< Before each line, to tell several tasks apart.
    /// For standard output and standard error: whether control characters are made harmless.
    std::array<bool, 2> tame{};
  };
  using Sink = std::function<void(platform::LogStream, std::string_view)>;

  LogPrinter(Style style, Sink sink) : style_(std::move(style)), sink_(std::move(sink)) {}

  void print(const platform::LogFrame& frame);
  /// Writes any unfinished lines.
  void finish();

 private:
  void emit(platform::LogStream stream, std::string_view text);

  Style style_;
  Sink sink_;
  std::array<std::string, 2> unfinished_;
};

}  // namespace wattle::cli
