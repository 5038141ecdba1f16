#include "platform/log_frames.hpp"

#include <algorithm>

namespace wattle::platform {
namespace {

constexpr std::size_t header_size = 8;
/// Docker's own complaints about the stream come under this number.
constexpr char engine_stream = 3;

}  // namespace

std::string encode_log_frame(LogStream stream, std::string_view bytes) {
  std::string frame{static_cast<char>(stream), 0, 0, 0};
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(bytes.size() >> shift);
  return frame.append(bytes);
}

Result<std::vector<LogFrame>> LogFrameDecoder::feed(std::string_view bytes) {
  std::vector<LogFrame> frames;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, left_ > 0 ? left_ : header_size - header_.size());
    bytes.remove_prefix(piece.size());
    if (left_ > 0) {
      frames.push_back({stream_, std::string(piece)});
      left_ -= piece.size();
      continue;
    }
    header_ += piece;
    if (header_.size() < header_size) break;
    if (static_cast<unsigned char>(header_[0]) > engine_stream || (header_[1] | header_[2] | header_[3]) != 0)
      return fail("cannot read a container's output", "it is not in the engine's frames");
    stream_ = header_[0] >= static_cast<char>(LogStream::err) ? LogStream::err : LogStream::out;
    for (const char byte : header_.substr(4)) left_ = (left_ << 8) | static_cast<unsigned char>(byte);
    header_.clear();
  }
  return frames;
}

}  // namespace wattle::platform
