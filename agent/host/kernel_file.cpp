#include "agent/host/kernel_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>

#include "agent/host/counts.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

std::optional<std::string> read_start(int fd) {
  std::array<char, 8192> buffer;
  const ssize_t size = ::pread(fd, buffer.data(), buffer.size(), 0);
  if (size < 0) return std::nullopt;
  const std::string_view text(buffer.data(), size);
  return std::string(text.substr(0, text.find_last_not_of(" \n") + 1));
}

}  // namespace

KernelFile::KernelFile(const std::filesystem::path& path)
    : fd_(parked(platform::Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC)))) {}

std::optional<std::string> KernelFile::read() const {
  if (fd_) return read_start(fd_.get());
  errno = EBADF;
  return std::nullopt;
}

std::optional<std::string> read_kernel_file(const std::filesystem::path& path) {
  const platform::Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return fd ? read_start(fd.get()) : std::nullopt;
}

std::optional<std::int64_t> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::int64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

std::optional<std::int64_t> keyed_number(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = text.substr(at + key.size());
    if ((at == 0 || text[at - 1] == '\n') && rest.starts_with(' ')) return leading_count(rest);
  }
  return std::nullopt;
}

// "PID (NAME) STATE PARENT ...", where the name may hold anything.
std::optional<std::int64_t> process_stat(const std::filesystem::path& procfs, std::int64_t pid,
                                         StatField field) {
  const std::string stat = read_kernel_file(procfs / std::to_string(pid) / "stat").value_or("");
  const auto from_name = split(std::string_view(stat).substr(std::min(stat.rfind(')'), stat.size())), ' ');
  const std::size_t place = static_cast<std::size_t>(field) - 2;
  return place < from_name.size() ? leading_number(from_name[place]) : std::nullopt;
}

void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

platform::Fd parked(platform::Fd fd) {
  if (!fd) return fd;
  platform::Fd high(::fcntl(fd.get(), F_DUPFD_CLOEXEC, FD_SETSIZE));
  return high ? std::move(high) : std::move(fd);
}

}  // namespace wattle::agent
