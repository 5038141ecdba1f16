#include "coordinator/daemon/backup_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "coordinator/store/schema.hpp"
#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::coordinator {
namespace {

namespace fs = std::filesystem;

// Places in SQLite's header.
constexpr std::size_t write_version_at = 18;
constexpr std::size_t application_id_at = 68;
constexpr std::string_view write_version_of_wal = "\2";

// SQLite's smallest page. A file whose size is no multiple of it is taken to be cut short.
constexpr std::size_t seal_size = 512;
constexpr std::string_view seal_start = "wattle-backup crc32 ";
constexpr std::uintmax_t bytes_per_read = 1 << 20;

/// Fewer where the file ends, or cannot be read.
std::string bytes_at(std::istream& file, std::uintmax_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  return bytes;
}

/// The block that belongs after the file's first `size` bytes.
Result<std::string> seal_for(const fs::path& path, std::uintmax_t size) {
  std::ifstream file(path, std::ios::binary);
  uLong sum = 0;
  for (std::uintmax_t done = 0; done < size;) {
    const std::string bytes = bytes_at(file, done, std::min(size - done, bytes_per_read));
    if (!file) return fail("cannot read " + printable(path.native()), errno_text(errno), "check its disk");
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    done += bytes.size();
  }
  const std::string line = fmt::format("{}{:08x}\n", seal_start, sum);
  return std::string(seal_size, '\0').replace(0, line.size(), line);
}

Result<std::uintmax_t> size_of(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return fail("cannot read " + printable(file.native()), error.message());
  return size;
}

}  // namespace

bool is_a_store(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::uint32_t id = 0;
  for (const char byte : bytes_at(stream, application_id_at, sizeof id))
    id = id << 8 | static_cast<unsigned char>(byte);
  return id == static_cast<std::uint32_t>(store_schema().application_id);
}

Result<> seal_backup(const fs::path& file) {
  const auto seal = size_of(file).and_then([&](std::uintmax_t size) { return seal_for(file, size); });
  if (!seal) return fail(seal.error());
  const platform::Fd out(::open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (out && platform::write_all(out.get(), *seal) && ::fsync(out.get()) == 0) return {};
  const int cause = errno;
  return fail("cannot write " + printable(file.native()), errno_text(cause),
              "check its disk, and that the disk has space");
}

bool has_served_as_store(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return bytes_at(stream, write_version_at, 1) == write_version_of_wal;
}

Result<bool> check_seal(const fs::path& file) {
  const auto size = size_of(file);
  if (!size) return fail(size.error());
  if (*size < seal_size) return false;
  std::ifstream stream(file, std::ios::binary);
  const std::string found = bytes_at(stream, *size - seal_size, seal_size);
  if (!found.starts_with(seal_start)) return false;
  const auto expected = seal_for(file, *size - seal_size);
  if (!expected) return fail(expected.error());
  if (found == *expected) return true;
  return fail("cannot use " + printable(file.native()), "it is damaged: it does not match its checksum",
              "take another backup");
}

}  // namespace wattle::coordinator
