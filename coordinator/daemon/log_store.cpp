#include "coordinator/daemon/log_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "platform/fd.hpp"
#include "platform/files.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {
namespace {

// Agents cut a log at 16 MiB and a short tail. This only stops one that does not.
constexpr Bytes most_per_attempt = 20_MiB;
constexpr Bytes most_per_read = 1_MiB;
// What a small file really takes, so that the quota bounds their number too.
constexpr Bytes file_overhead = 4_KiB;
constexpr std::string_view eviction_mark = "evicted-through";

std::optional<AttemptId> attempt_in(std::string_view text) {
  std::uint64_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return AttemptId{value};
}

Bytes bytes(std::uint64_t count) { return {static_cast<std::int64_t>(count)}; }

// The log is in logs/v1 of the state folder.
bool shares_the_stores_disk(const std::filesystem::path& log) {
  struct stat logs {};
  struct stat state {};
  return ::stat(log.parent_path().c_str(), &logs) == 0 &&
         ::stat(log.parent_path().parent_path().parent_path().c_str(), &state) == 0 &&
         logs.st_dev == state.st_dev;
}

}  // namespace

Result<LogStore> LogStore::open(const std::filesystem::path& folder, Bytes quota) {
  LogStore store(folder / "v1", quota);
  std::error_code error;
  const auto refuse = [&] {
    return fail(fmt::format("cannot keep logs in {}", folder.string()), error.message(), "check its owner");
  };
  std::filesystem::create_directories(store.folder_, error);
  if (error) return refuse();
  const std::filesystem::directory_iterator entries(store.folder_, error);
  if (error) return refuse();
  for (const auto& entry : entries) {
    const auto attempt = attempt_in(entry.path().filename().native());
    if (!attempt) continue;
    // What has no size is no log, and must not count against the quota.
    const std::uint64_t size = entry.file_size(error);
    if (!error) store.total_ += file_overhead + bytes(store.sizes_[*attempt] = size);
  }
  if (const auto mark = platform::read_file(store.folder_ / eviction_mark)) {
    store.evicted_through_ = attempt_in(*mark).value_or(AttemptId{});
  }
  return store;
}

std::filesystem::path LogStore::path_of(AttemptId attempt) const {
  return folder_ / std::to_string(number(attempt));
}

Result<platform::LogAck> LogStore::append(const platform::LogChunk& chunk) {
  const auto known = sizes_.find(chunk.attempt);
  const std::uint64_t size = known == sizes_.end() ? 0 : known->second;
  const std::uint64_t end = chunk.offset + chunk.bytes.size();
  if (chunk.offset > size || end <= size) return platform::LogAck{chunk.attempt, size};
  if (bytes(end) > most_per_attempt) return platform::LogAck{chunk.attempt, size, true};

  const std::filesystem::path path = path_of(chunk.attempt);
  const platform::Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file || lseek(file.get(), static_cast<off_t>(size), SEEK_SET) < 0 ||
      !platform::write_all(file.get(), std::string_view(chunk.bytes).substr(size - chunk.offset)) ||
      fdatasync(file.get()) != 0) {
    const int cause = errno;
    const Error error{fmt::format("cannot store a task's log in {}", path.string()), errno_text(cause),
                      "free some space"};
    // A task's outcome matters more than its log, and waits behind it: but on a full disk it would wait
    // anyway.
    if (cause == ENOSPC && shares_the_stores_disk(path)) return fail(error);
    platform::log::error("{}", describe(error));
    return platform::LogAck{chunk.attempt, size, true};
  }
  total_ += bytes(end - size) + (known == sizes_.end() ? file_overhead : Bytes{});
  sizes_[chunk.attempt] = end;
  make_room(chunk.attempt);
  return platform::LogAck{chunk.attempt, end};
}

void LogStore::make_room(AttemptId spared) {
  if (total_ <= quota_) return;
  for (auto oldest = sizes_.begin(); total_ > quota_ && oldest != sizes_.end();) {
    if (oldest->first == spared) {
      ++oldest;
      continue;
    }
    unlink(path_of(oldest->first).c_str());
    total_ -= file_overhead + bytes(oldest->second);
    evicted_through_ = std::max(evicted_through_, oldest->first);
    oldest = sizes_.erase(oldest);
  }
  // Without the mark, an evicted log would only look like an empty one.
  (void)platform::write_private_file(folder_ / eviction_mark, std::to_string(number(evicted_through_)));
}

Result<LogStore::Piece> LogStore::read(AttemptId attempt, std::uint64_t offset) const {
  const auto known = sizes_.find(attempt);
  if (known == sizes_.end()) return Piece{.evicted = attempt <= evicted_through_};
  if (offset >= known->second) return Piece{};

  const std::filesystem::path path = path_of(attempt);
  const platform::Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Piece piece{.bytes =
                  std::string(std::min<std::uint64_t>(known->second - offset, most_per_read.value), '\0')};
  const ssize_t size =
      file ? pread(file.get(), piece.bytes.data(), piece.bytes.size(), static_cast<off_t>(offset)) : -1;
  if (size < 0) return fail(fmt::format("cannot read the log {}", path.string()), errno_text(errno));
  piece.bytes.resize(size);
  piece.more = size > 0 && offset + size < known->second;
  return piece;
}

Result<LogStore::Piece> LogStore::read_on(std::span<const AttemptId> attempts, AttemptId reached,
                                          std::uint64_t offset) const {
  const auto last = attempts.end() - 1;
  bool earlier_evicted = false;
  for (auto attempt = std::lower_bound(attempts.begin(), last, reached);; ++attempt) {
    auto piece = read(*attempt, *attempt == reached ? offset : 0);
    if (!piece) return piece;
    if (attempt == last || !piece->bytes.empty()) {
      piece->attempt = *attempt;
      piece->more |= attempt != last;
      piece->earlier_evicted = earlier_evicted;
      return piece;
    }
    earlier_evicted |= piece->evicted;
  }
}

}  // namespace wattle::coordinator
