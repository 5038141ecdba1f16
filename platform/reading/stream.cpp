#include "platform/reading/stream.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sodium.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/text.hpp"
#include "platform/fd.hpp"
#include "platform/files.hpp"

namespace wattle::platform {
namespace {

constexpr std::size_t longest_line = 1 << 20;
constexpr std::string_view gzip_mark = "\x1f\x8b";

Stream::Pull unchanged(Stream& source) {
  return [&source](std::string& buffer) {
    const std::string_view piece = source.peek();
    buffer += piece;
    source.drop(piece.size());
    return source.state();
  };
}

class Inflater {
 public:
  explicit Inflater(Stream& source) : source_(source) { inflateInit2(&zlib_, MAX_WBITS + gzip_framing); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&zlib_); }

  Result<> pull(std::string& buffer) {
    std::array<char, Stream::piece_size> plain{};
    zlib_.next_out = reinterpret_cast<Bytef*>(plain.data());
    zlib_.avail_out = plain.size();
    while (zlib_.avail_out == plain.size()) {
      const std::string_view packed = source_.peek();
      if (!source_.state() || (packed.empty() && between_members_)) return source_.state();
      // Tapes and `dd conv=sync` fill the last block with zeros, which gzip itself passes over.
      if (between_members_ && packed.front() == '\0') {
        source_.drop(std::min(packed.find_first_not_of('\0'), packed.size()));
        continue;
      }
      zlib_.next_in = reinterpret_cast<const Bytef*>(packed.data());
      zlib_.avail_in = static_cast<uInt>(packed.size());
      const int code = inflate(&zlib_, Z_NO_FLUSH);
      source_.drop(packed.size() - zlib_.avail_in);
      if (code != Z_OK && code != Z_STREAM_END)
        return refuse("its gzip data is damaged or cut short", "copy it again");
      // Gzip files may be joined end to end.
      between_members_ = code == Z_STREAM_END;
      if (between_members_) inflateReset(&zlib_);
    }
    buffer.append(plain.data(), plain.size() - zlib_.avail_out);
    return {};
  }

 private:
  static constexpr int gzip_framing = 16;

  Stream& source_;
  z_stream zlib_{};
  bool between_members_ = false;
};

Stream::Pull from_utf16(Stream& source, bool big_endian) {
  return [&source, big_endian](std::string& buffer) -> Result<> {
    std::string_view piece = source.peek(4);
    if (piece.empty()) return source.state();
    if (piece.size() >= 4) {
      // A piece must not end within a character, which may take two units.
      piece.remove_suffix(piece.size() % 2);
      if ((piece[piece.size() - (big_endian ? 2 : 1)] & 0xfc) == 0xd8) piece.remove_suffix(2);
    }
    const auto text = decode_text((big_endian ? "\xfe\xff" : "\xff\xfe") + std::string(piece));
    if (!text) return refuse(text.error().what, text.error().cure);
    source.drop(piece.size());
    buffer += *text;
    return {};
  };
}

}  // namespace

Error named(Error error, const std::string& path) {
  if (error.what.empty()) error.what = "cannot read " + (path == "-" ? "standard input" : printable(path));
  return error;
}

void Stream::fill(std::size_t least) {
  buffer_.erase(0, std::exchange(used_, 0));
  while (!ended_ && buffer_.size() < least) {
    const std::size_t before = buffer_.size();
    state_ = pull_(buffer_);
    ended_ = !state_ || buffer_.size() == before;
  }
}

void Stream::drain() {
  while (!peek().empty()) drop(peek().size());
}

struct Sha256::State : crypto_hash_sha256_state {};

Sha256::Sha256() : state_(std::make_unique<State>()) { crypto_hash_sha256_init(state_.get()); }
Sha256::~Sha256() = default;

void Sha256::add(std::string_view bytes) {
  crypto_hash_sha256_update(state_.get(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string Sha256::hexadecimal() const {
  State last = *state_;
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256_final(&last, digest.data());
  std::array<char, 2 * digest.size() + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), digest.data(), digest.size());
}

Stream::Pull file_bytes(const std::string& path, Sha256& hash) {
  const int number = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (number < 0) {
    return [code = errno](std::string&) -> Result<> {
      return refuse(errno_text(code), code == EACCES ? "check its owner and mode" : "check the path");
    };
  }
  return [file = std::make_shared<Fd>(number), &hash](std::string& buffer) -> Result<> {
    std::array<char, Stream::piece_size> piece{};
    ssize_t count = 0;
    do count = read(file->get(), piece.data(), piece.size());
    while (count < 0 && errno == EINTR);
    if (count < 0) return refuse(errno_text(errno), "check the path");
    hash.add({piece.data(), static_cast<std::size_t>(count)});
    buffer.append(piece.data(), count);
    return {};
  };
}

Stream::Pull unzipped(Stream& source) {
  if (!source.peek(gzip_mark.size()).starts_with(gzip_mark)) return unchanged(source);
  return
      [inflater = std::make_shared<Inflater>(source)](std::string& buffer) { return inflater->pull(buffer); };
}

Stream::Pull as_utf8(Stream& source) {
  const std::string_view head = source.peek(4);
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    source.drop(2);
    return from_utf16(source, head[0] == '\xfe');
  }
  // Without a mark, UTF-16 shows in the zero halves of its first characters.
  if (head.size() >= 4 && (head[0] == 0) != (head[1] == 0) && (head[0] == 0) == (head[2] == 0) &&
      (head[1] == 0) == (head[3] == 0))
    return from_utf16(source, head[0] == 0);
  if (head.starts_with("\xef\xbb\xbf")) source.drop(3);
  return unchanged(source);
}

Result<bool> append_line(Stream& text, std::string& line, std::uint64_t number) {
  if (text.peek().empty()) return false;
  for (std::string_view rest; !(rest = text.peek(2)).empty();) {
    const auto* end = std::find_if(rest.begin(), rest.end(), [](char c) { return c == '\n' || c == '\r'; });
    line.append(rest.begin(), end);
    text.drop(end - rest.begin());
    if (line.size() > longest_line)
      return refuse(fmt::format("line {} is longer than {} bytes", number, longest_line),
                    "check that it is the right file");
    if (end == rest.end()) continue;
    text.drop(text.peek(2).starts_with("\r\n") ? 2 : 1);
    break;
  }
  return true;
}

}  // namespace wattle::platform
