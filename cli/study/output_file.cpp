#include "cli/study/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/random.hpp"

namespace wattle::study {
namespace {

bool is_open_as(const struct stat& file, int fd) {
  struct stat opened {};
  return fstat(fd, &opened) == 0 && opened.st_dev == file.st_dev && opened.st_ino == file.st_ino;
}

std::string cure_for(int code) {
  if (code == ENOENT || code == ENOTDIR) return "check that its folder exists";
  if (code == EACCES || code == EPERM || code == EROFS) return "choose a place where you may write";
  if (code == EISDIR) return "name a file, not a folder";
  return code == ENOSPC || code == EDQUOT ? "free some space on its disk" : "";
}

}  // namespace

OutputFile::OutputFile(OutputFile&& other) noexcept
    : name_(std::move(other.name_)),
      target_(std::move(other.target_)),
      draft_(std::exchange(other.draft_, {})),
      fd_(std::move(other.fd_)),
      failure_(other.failure_),
      is_standard_output_(other.is_standard_output_) {}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

Result<OutputFile> OutputFile::open(const std::string& name) {
  if (name.ends_with(".gz"))
    return fail("cannot write " + printable(name), "wattle writes plain text",
                "give - and pipe that into gzip");
  OutputFile file(name);
  struct stat found {};
  const bool exists = name != "-" && stat(name.c_str(), &found) == 0;
  if (name == "-" || (exists && name != "/dev/null" && is_open_as(found, STDOUT_FILENO))) {
    file.is_standard_output_ = true;
    file.fd_ = platform::Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists &&
             (!S_ISREG(found.st_mode) || is_open_as(found, STDERR_FILENO) || name.starts_with("/dev/fd/"))) {
    file.fd_ = platform::Fd(::open(name.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
  } else if (!exists || access(name.c_str(), W_OK) == 0) {
    file.open_draft(name);
    if (exists && file.fd_) fchmod(file.fd_.get(), found.st_mode & 0777);
  }
  if (file.fd_) return file;
  file.failure_ = errno;
  return fail(file.status().error());
}

// A draft without a name vanishes with the process, however that ends. Some file systems have no such files.
void OutputFile::open_draft(const std::filesystem::path& path) {
  std::error_code failure;
  target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, failure), failure);
  if (failure || !target_.has_filename()) {
    errno = failure ? failure.value() : EISDIR;
    return;
  }
  if (access("/proc/self/fd", F_OK) == 0)
    fd_ = platform::Fd(::open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (fd_) return;
  std::string draft = draft_name();
  fd_ = platform::Fd(::open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  if (fd_) draft_ = std::move(draft);
}

std::string OutputFile::draft_name() const {
  return target_.parent_path() / fmt::format(".wattle-{:016x}", platform::random_number());
}

void OutputFile::write(std::string_view text) {
  if (failure_ == 0 && !platform::write_all(fd_.get(), text)) failure_ = errno;
}

Result<> OutputFile::status() const {
  if (failure_ == 0) return {};
  return fail("cannot write " + printable(name_), errno_text(failure_), cure_for(failure_));
}

Result<> OutputFile::commit() {
  if (failure_ != 0 || target_.empty()) return status();
  bool sound = fsync(fd_.get()) == 0;
  if (sound && draft_.empty()) {
    draft_ = draft_name();
    const std::string nameless = fmt::format("/proc/self/fd/{}", fd_.get());
    sound = linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }
  if (sound && rename(draft_.c_str(), target_.c_str()) == 0) {
    draft_.clear();
  } else {
    failure_ = errno;
  }
  return status();
}

}  // namespace wattle::study
