#include "agent/daemon/moves/move_files.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

// The agent's archive, the engine's temporary copy of it, and the unpacked images.
constexpr double copies_on_disk = 3;
// For the agent's own records, and for whatever else writes to that disk.
constexpr Bytes spare_room = 64_MiB;

}  // namespace

Result<> MoveFiles::open() const {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (!error) fs::permissions(folder_, fs::perms::owner_all, error);
  if (error) return fail("cannot make the folder " + folder_.string(), error.message());
  return {};
}

fs::path MoveFiles::path(AttemptId attempt, Kind kind) const {
  static constexpr std::array endings{"draft", "out.tar", "in.tar", "stopping", "saving", "restoring"};
  return folder_ / fmt::format("{}.{}", number(attempt), endings.at(static_cast<std::size_t>(kind)));
}

std::optional<Duration> MoveFiles::age(AttemptId attempt, Kind kind) const {
  std::error_code missing;
  const auto written = fs::last_write_time(path(attempt, kind), missing);
  if (missing) return std::nullopt;
  return std::chrono::abs(std::chrono::duration_cast<Duration>(fs::file_time_type::clock::now() - written));
}

Result<> MoveFiles::mark(AttemptId attempt, Kind kind) const {
  return open().and_then([&] { return platform::write_private_file(path(attempt, kind), ""); });
}

void MoveFiles::discard(AttemptId attempt, Kind kind) const {
  std::error_code ignored;
  fs::remove(path(attempt, kind), ignored);
}

void MoveFiles::discard_all(const std::function<bool(AttemptId)>& is_over) const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    const std::string name = entry.path().filename();
    std::uint64_t id = 0;
    const bool numbered = std::from_chars(name.data(), name.data() + name.size(), id).ec == std::errc{};
    if (numbered && is_over(AttemptId{id})) fs::remove(entry.path(), ignored);
  }
}

Result<> MoveFiles::check_room(Bytes memory) const {
  if (auto opened = open(); !opened) return opened;
  std::error_code unknown;
  const Bytes free{static_cast<std::int64_t>(fs::space(folder_, unknown).available)};
  const Bytes needed = memory * copies_on_disk + spare_room;
  if (unknown || free >= needed) return {};
  return fail("there is no room for the checkpoint",
              fmt::format("it needs {}, and {} has {}", rounded(needed), folder_.string(), rounded(free)),
              "free some of that disk");
}

}  // namespace wattle::agent
