#pragma once

// The bytes of an input of any size, piece by piece. Each layer (gzip, UTF-16, tar) is a stream over another.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace wattle::platform {

/// Why an input cannot be read. `named` adds the `what`.
inline tl::unexpected<Error> refuse(std::string cause, std::string cure = {}) {
  return fail({}, std::move(cause), std::move(cure));
}

Error named(Error error, const std::string& path);

/// A stream that fails ends there, and keeps the fault: check it before any error that the early end caused.
class Stream {
 public:
  /// Appends the next piece, or nothing at the end.
  using Pull = std::function<Result<>(std::string& buffer)>;
  static constexpr std::size_t piece_size = 65'536;

  explicit Stream(Pull pull) : pull_(std::move(pull)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// What comes next: `least` bytes or more, unless the stream ends first. It lasts until the next `peek`.
  std::string_view peek(std::size_t least = 1) {
    if (buffer_.size() - used_ < least) fill(least);
    return {buffer_.data() + used_, buffer_.size() - used_};
  }
  /// Of bytes that `peek` has shown.
  void drop(std::size_t count) { used_ += count; }
  void drain();

  [[nodiscard]] const Result<>& state() const { return state_; }

 private:
  void fill(std::size_t least);

  Pull pull_;
  std::string buffer_;
  std::size_t used_ = 0;
  bool ended_ = false;
  Result<> state_;
};

class Sha256 {
 public:
  Sha256();
  ~Sha256();
  void add(std::string_view bytes);
  [[nodiscard]] std::string hexadecimal() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// "-" is standard input. All that is read goes into `hash`.
Stream::Pull file_bytes(const std::string& path, Sha256& hash);
/// What `source` holds, whether it is gzipped or not.
Stream::Pull unzipped(Stream& source);
/// `source` as UTF-8 without a byte order mark, if it is text.
Stream::Pull as_utf8(Stream& source);

/// Appends the next line, which may end in LF, CRLF or CR. False at the end of the text.
Result<bool> append_line(Stream& text, std::string& line, std::uint64_t number);

}  // namespace wattle::platform
