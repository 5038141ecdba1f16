#pragma once

// The small text files of /proc, /sys and cgroups.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "platform/fd.hpp"

namespace wattle::agent {

/// A file that stays open, so that each reading costs one system call.
class KernelFile {
 public:
  KernelFile() = default;
  explicit KernelFile(const std::filesystem::path& path);

  /// Its first 8 KiB, afresh. On failure `errno` says why.
  [[nodiscard]] std::optional<std::string> read() const;

 private:
  platform::Fd fd_;
};

/// The first 8 KiB, without white space at the end. On failure `errno` says why.
std::optional<std::string> read_kernel_file(const std::filesystem::path& path);

/// The whole number that the text starts with, after any blanks.
std::optional<std::int64_t> leading_number(std::string_view text);
/// The number on the line "KEY NUMBER".
std::optional<std::int64_t> keyed_number(std::string_view text, std::string_view key);

/// Fields of /proc/PID/stat, numbered as in proc(5).
enum class StatField { parent = 4, flags = 9, start_ticks = 22 };
/// Nothing if the process has gone.
std::optional<std::int64_t> process_stat(const std::filesystem::path& procfs, std::int64_t pid,
                                         StatField field);

/// Lifts the soft limit on open files to the hard one.
void allow_many_open_files();
/// Renumbers a long-lived descriptor out of the way: cpp-httplib uses `select`, and so needs those below
/// 1024.
platform::Fd parked(platform::Fd fd);

}  // namespace wattle::agent
