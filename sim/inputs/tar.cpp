#include "sim/inputs/tar.hpp"

#include <charconv>

namespace wattle::sim {
namespace {

constexpr std::size_t block = 512;

std::string_view field(std::string_view header, std::size_t offset, std::size_t size) {
  const std::string_view bytes = header.substr(offset, size);
  return bytes.substr(0, bytes.find('\0'));
}

bool is_header(std::string_view bytes) { return bytes.size() >= block && field(bytes, 257, 5) == "ustar"; }

std::optional<std::uint64_t> size_in(std::string_view header) {
  std::uint64_t size = 0;
  // GNU tar writes a size past 8 GiB in binary.
  if (header[124] == '\x80') {
    for (const char byte : header.substr(128, 8)) size = size << 8 | static_cast<unsigned char>(byte);
    return size;
  }
  std::string_view octal = field(header, 124, 12);
  while (octal.starts_with(' ')) octal.remove_prefix(1);
  if (std::from_chars(octal.data(), octal.data() + octal.size(), size, 8).ec != std::errc{})
    return std::nullopt;
  return size;
}

tl::unexpected<Error> damaged() { return refuse("its tar archive is damaged or cut short", "copy it again"); }

Stream::Pull next_bytes(Stream& archive, std::uint64_t count) {
  return [&archive, left = count](std::string& buffer) mutable -> Result<> {
    const std::string_view piece = archive.peek().substr(0, left);
    if (piece.empty() && left > 0) return damaged();
    buffer += piece;
    archive.drop(piece.size());
    left -= piece.size();
    return {};
  };
}

}  // namespace

bool is_tar(Stream& bytes) { return is_header(bytes.peek(block)); }

Result<> each_in_tar(Stream& archive,
                     const std::function<Result<>(const std::string& path, Stream& bytes)>& read_file) {
  while (true) {
    const std::string_view header = archive.peek(block).substr(0, block);
    if (header.size() == block && header.find_first_not_of('\0') == header.npos) return {};
    const auto size = is_header(header) ? size_in(header) : std::nullopt;
    if (!size) return damaged();
    // A longer path has its beginning elsewhere, which only a message would miss.
    const std::string path(field(header, 0, 100));
    const bool is_plain_file = header[156] == '0' || header[156] == '\0';
    archive.drop(block);

    Stream file(next_bytes(archive, *size));
    auto done = is_plain_file ? read_file(path, file) : Result<>{};
    if (done) file.drain();
    if (!file.state()) return file.state();
    if (!done) return done;
    Stream(next_bytes(archive, (block - *size % block) % block)).drain();
  }
}

}  // namespace wattle::sim
