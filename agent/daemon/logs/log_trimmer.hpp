#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "core/units.hpp"

namespace wattle::agent {

struct LogQuota {
  Bytes head = 16_MiB;  ///< Like `tail`, it counts the frames' headers too.
  Bytes tail = 64_KiB;
};

/// Cuts a stream of log frames down to its head, a notice and its tail. What comes out depends only on the
/// frames, not on how they arrived, so that a second pass can resume a first by its offset.
class LogTrimmer {
 public:
  /// `out` gets whole frames.
  LogTrimmer(LogQuota quota, std::function<void(std::string_view)> out)
      : quota_(quota), out_(std::move(out)) {}

  /// False if the bytes are not log frames.
  bool feed(std::string_view bytes);
  /// Gives out the notice and the tail, which were held back.
  void finish();

 private:
  void take(std::string_view frame);

  LogQuota quota_;
  std::function<void(std::string_view)> out_;
  std::string pending_;
  Bytes head_;
  bool head_is_full_ = false;
  std::deque<std::string> tail_;
  Bytes tail_size_;
  Bytes dropped_;
};

}  // namespace wattle::agent
