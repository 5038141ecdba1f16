#pragma once

// A container's output as the Docker API streams it: each frame is a stream's number, three zero bytes, a
// big-endian 32-bit length, and that many bytes.

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace wattle::platform {

enum class LogStream { out = 1, err = 2 };

struct LogFrame {
  LogStream stream = LogStream::out;
  std::string bytes;

  bool operator==(const LogFrame&) const = default;
};

std::string encode_log_frame(LogStream stream, std::string_view bytes);

class LogFrameDecoder {
 public:
  /// Takes the next bytes, cut anywhere. It holds no output back, so one frame may come out in pieces.
  Result<std::vector<LogFrame>> feed(std::string_view bytes);

  [[nodiscard]] bool between_frames() const { return header_.empty() && left_ == 0; }

 private:
  std::string header_;
  LogStream stream_ = LogStream::out;
  std::size_t left_ = 0;
};

}  // namespace wattle::platform
