#include "agent/daemon/moves/tar.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <numeric>
#include <utility>

#include "core/text.hpp"

namespace wattle::agent {
namespace {

constexpr std::int64_t block = 512;
constexpr std::int64_t piece = 64 << 10;
constexpr std::int64_t largest_entry = 1LL << 48;

// Places in a header.
constexpr std::size_t mode_at = 100;
constexpr std::size_t size_at = 124;
constexpr std::size_t size_length = 12;
constexpr std::size_t sum_at = 148;
constexpr std::size_t sum_length = 8;
constexpr std::size_t type_at = 156;
constexpr std::size_t magic_at = 257;

std::int64_t padded(std::int64_t size) { return (size + block - 1) / block * block; }

std::int64_t length_of(const TarEntry& entry) {
  return entry.replacement ? std::ssize(*entry.replacement) : entry.size;
}

bool read_at(int file, std::int64_t offset, std::int64_t size, std::string& bytes) {
  bytes.resize(static_cast<std::size_t>(size));
  return ::pread(file, bytes.data(), bytes.size(), offset) == size;
}

// -1 if it is none. Past 8 GiB, a size is binary, after a first byte of 0x80.
std::int64_t number_in(std::string_view field, int base) {
  std::uint64_t value = 0;
  if (field.starts_with('\x80')) {
    for (const char byte : field.substr(4)) value = value << 8 | static_cast<unsigned char>(byte);
  } else if (std::from_chars(field.begin(), field.end(), value, base).ec != std::errc{}) {
    return -1;
  }
  return std::cmp_greater(value, largest_entry) ? -1 : static_cast<std::int64_t>(value);
}

std::int64_t sum_of(std::string header) {
  header.replace(sum_at, sum_length, sum_length, ' ');
  return std::accumulate(header.begin(), header.end(), std::int64_t{0},
                         [](std::int64_t sum, char byte) { return sum + static_cast<unsigned char>(byte); });
}

std::string header_of(const TarEntry& entry) {
  std::string header(block, '\0');
  const auto put = [&](std::size_t at, std::string_view text) { header.replace(at, text.size(), text); };
  const bool folder = entry.name.ends_with('/');
  const std::int64_t length = length_of(entry);
  put(0, entry.name);
  put(mode_at, folder ? "0000700" : "0000600");
  if (length < 1LL << 33) {
    put(size_at, fmt::format("{:011o}", length));
  } else {
    header[size_at] = '\x80';
    for (std::size_t byte = 0; byte < sizeof length; ++byte)
      header[size_at + size_length - 1 - byte] = static_cast<char>(length >> (8 * byte));
  }
  put(type_at, folder ? "5" : "0");
  put(magic_at, "ustar  ");
  put(sum_at, fmt::format("{:06o}", sum_of(header)));
  return header;
}

// An extended header holds lines such as "19 size=9000000000", about the entry after it.
std::optional<std::int64_t> extended_size(std::string_view records) {
  constexpr std::string_view key = " size=";
  for (const std::string_view line : split(records, '\n')) {
    const std::string_view record = line.substr(std::min(line.find(' '), line.size()));
    if (record.starts_with(key)) return number_in(record.substr(key.size()), 10);
  }
  return std::nullopt;
}

Result<> check_entry(const TarEntry& entry, char type) {
  const bool folder = type == '5' && entry.size == 0;
  if ((!folder && type != '0') || folder != entry.name.ends_with('/'))
    return fail(in_quotes(entry.name) + " is neither a file nor a folder");
  if (entry.name.starts_with('/') || is_among("..", split(entry.name, '/')))
    return fail(in_quotes(entry.name) + " lies outside the archive");
  return {};
}

}  // namespace

Result<Tar> Tar::open(const std::filesystem::path& path) {
  Tar tar;
  tar.file_ = platform::Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!tar.file_) return fail("cannot read " + path.string(), errno_text(errno));
  std::string header;
  std::optional<std::int64_t> announced;
  for (std::int64_t at = 0; read_at(tar.file_.get(), at, block, header);) {
    if (header.find_first_not_of('\0') == std::string::npos) return tar;
    const std::string_view fields = header;
    TarEntry entry{
        .name = header.substr(0, std::min(header.find('\0'), longest_name)),
        .offset = at + block,
        .size = std::exchange(announced, {}).value_or(number_in(fields.substr(size_at, size_length), 8))};
    if (entry.size < 0 || number_in(fields.substr(sum_at, sum_length), 8) != sum_of(header))
      return fail("it is not a plain tar archive");
    at = entry.offset + padded(entry.size);
    if (header[type_at] == 'x') {
      announced = extended_size(tar.read(entry).value_or(""));
      continue;
    }
    if (const auto checked = check_entry(entry, header[type_at]); !checked) return fail(checked.error());
    if (tar.entries.size() == most_entries) return fail(fmt::format("it holds over {} files", most_entries));
    tar.entries.push_back(std::move(entry));
  }
  return fail("it is cut short");
}

TarEntry* Tar::find(std::string_view name) {
  const auto found = std::ranges::find(entries, name, &TarEntry::name);
  return found == entries.end() ? nullptr : &*found;
}

Result<std::string> Tar::read(const TarEntry& entry) const {
  if (entry.size > most_read.value) return fail(entry.name + " is larger than " + rounded(most_read));
  std::string content;
  if (!read_at(file_.get(), entry.offset, entry.size, content)) return fail("cannot read " + entry.name);
  return content;
}

Bytes Tar::size() const {
  Bytes size{2 * block};
  for (const TarEntry& entry : entries) size += Bytes{block + padded(length_of(entry))};
  return size;
}

std::string_view Tar::next() {
  if (entry_ >= entries.size()) return buffer_.assign(entry_++ == entries.size() ? 2 * block : 0, '\0');
  const TarEntry& entry = entries[entry_];
  const std::int64_t count = std::min(piece, length_of(entry) - given_.value_or(0));
  if (!given_)
    buffer_ = header_of(entry);
  else if (entry.replacement)
    buffer_.assign(*entry.replacement, *given_, count);
  else if (!read_at(file_.get(), entry.offset + *given_, count, buffer_))
    return {};
  buffer_.resize(padded(std::ssize(buffer_)), '\0');
  given_ = given_ ? *given_ + count : 0;
  if (given_ == length_of(entry)) {
    given_.reset();
    ++entry_;
  }
  return buffer_;
}

}  // namespace wattle::agent
