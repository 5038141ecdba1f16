#pragma once

// As much of tar as Podman's checkpoints use: files and folders, of any size.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platform/fd.hpp"

namespace wattle::agent {

struct TarEntry {
  std::string name;  ///< A folder's ends with a slash.
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::optional<std::string> replacement;  ///< Its content, in place of what the archive holds.
};

/// An archive on the disk, whose entries can be changed, and which is then read out anew.
class Tar {
 public:
  static constexpr std::size_t longest_name = 100;
  static constexpr std::size_t most_entries = 50'000;
  static constexpr Bytes most_read = 2_MiB;

  /// Fails if it is cut short, or holds a link, a device or a path that leaves it.
  static Result<Tar> open(const std::filesystem::path& path);

  /// Null if there is none.
  [[nodiscard]] TarEntry* find(std::string_view name);
  [[nodiscard]] Result<std::string> read(const TarEntry& entry) const;

  /// Of all that `next` gives.
  [[nodiscard]] Bytes size() const;
  /// The next bytes, which last until the next call. None at the end, or if the disk fails.
  std::string_view next();

  std::vector<TarEntry> entries;

 private:
  platform::Fd file_;
  std::string buffer_;
  std::size_t entry_ = 0;
  std::optional<std::int64_t> given_;  ///< Of that entry's content; absent before its header.
};

}  // namespace wattle::agent
