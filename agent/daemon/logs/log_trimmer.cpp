#include "agent/daemon/logs/log_trimmer.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "platform/log_frames.hpp"

namespace wattle::agent {
namespace {

using platform::LogStream;

constexpr std::size_t header_size = 8;
// Engines cut lines at 16 KiB, but some join the pieces again.
constexpr std::size_t most_payload = 16 << 10;

std::size_t payload_size(std::string_view header) {
  std::size_t size = 0;
  for (const char byte : header.substr(4, 4)) size = size << 8 | static_cast<unsigned char>(byte);
  return size;
}

}  // namespace

bool LogTrimmer::feed(std::string_view bytes) {
  pending_ += bytes;
  std::size_t at = 0;
  while (pending_.size() - at >= header_size) {
    const std::string_view rest = std::string_view(pending_).substr(at);
    if (rest[0] < 1 || rest[0] > 3 || rest.substr(1, 3).find_first_not_of('\0') != std::string_view::npos)
      return false;
    const LogStream stream = rest[0] == 1 ? LogStream::out : LogStream::err;
    const std::size_t whole = payload_size(rest);
    const std::size_t size = std::min(whole, most_payload);
    if (rest.size() < header_size + size) break;
    if (size > 0) take(platform::encode_log_frame(stream, rest.substr(header_size, size)));
    if (size == whole) {
      at += header_size + size;
    } else {
      // What is left of a long frame becomes a frame of its own.
      const char kind = rest[0];
      at += size;
      pending_.replace(at, header_size, header_size, '\0');
      pending_[at] = kind;
      for (std::size_t i = 0; i < 4; ++i) pending_[at + 7 - i] = static_cast<char>((whole - size) >> (8 * i));
    }
  }
  pending_.erase(0, at);
  return true;
}

void LogTrimmer::take(std::string_view frame) {
  const Bytes size{std::ssize(frame)};
  head_is_full_ = head_is_full_ || head_ + size > quota_.head;
  if (!head_is_full_) {
    head_ += size;
    out_(frame);
    return;
  }
  tail_.emplace_back(frame);
  for (tail_size_ += size; tail_size_ > quota_.tail; tail_.pop_front()) {
    tail_size_ -= Bytes{std::ssize(tail_.front())};
    dropped_ += Bytes{std::ssize(tail_.front())} - Bytes{header_size};
  }
}

void LogTrimmer::finish() {
  if (dropped_ > Bytes{})
    out_(platform::encode_log_frame(
        LogStream::err, fmt::format("\n[wattle: at least {} of output left out here]\n", rounded(dropped_))));
  for (const std::string& frame : tail_) out_(frame);
}

}  // namespace wattle::agent
