#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/text.hpp"

namespace wattle::platform {
namespace {

tl::unexpected<Error> file_error(std::string_view verb, const std::filesystem::path& path, int code) {
  std::string cure;
  if (code == ENOENT || code == ENOTDIR) cure = "check the path";
  if (code == EACCES || code == EPERM) cure = "check its owner and mode, or run as a user who may";
  if (code == EISDIR) cure = "name a file, not a folder";
  if (code == EROFS) cure = "choose a writable place; in a unit, add it to ReadWritePaths=";
  if (code == ENOSPC || code == EDQUOT) cure = "free some space on its disk";
  return fail(fmt::format("cannot {} {}", verb, printable(path.native())), errno_text(code), cure);
}

Result<std::string> from_utf16(std::string bytes, const char* encoding) {
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  text.resize(text.size() - out_left);
  if (in_left != 0 || text.find('\0') != std::string::npos)
    return fail("its text is neither UTF-8 nor readable UTF-16", {}, "save it as UTF-8");
  return text;
}

// A process that was killed holds its lock until the kernel has closed its BPF links, which takes a moment.
int lock_patiently(int fd) {
  for (int tries = 0; tries < 100; ++tries) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) return 0;
    if (errno != EWOULDBLOCK) break;
    usleep(30'000);
  }
  return flock(fd, LOCK_EX | LOCK_NB);
}

}  // namespace

Result<std::string> read_file(const std::filesystem::path& path, Bytes most) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) return file_error("read", path, errno);
  std::string content;
  std::array<char, 16'384> buffer{};
  while (true) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return file_error("read", path, errno);
    content.append(buffer.data(), count);
    if (std::ssize(content) > most.value)
      return fail("cannot read " + printable(path.native()), "it is larger than " + to_text(most),
                  "check that it is the right file");
  }
}

Result<std::string> decode_text(std::string bytes) {
  if (bytes.starts_with("\xff\xfe")) return from_utf16(bytes.substr(2), "UTF-16LE");
  if (bytes.starts_with("\xfe\xff")) return from_utf16(bytes.substr(2), "UTF-16BE");
  // Without a mark, UTF-16 shows in the zero half of its first character.
  if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0))
    return from_utf16(bytes, bytes[0] == 0 ? "UTF-16BE" : "UTF-16LE");
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  return bytes;
}

Result<std::string> read_text_file(const std::filesystem::path& path, Bytes most) {
  auto bytes = read_file(path, most);
  if (!bytes) return bytes;
  auto text = decode_text(std::move(*bytes));
  if (!text) return fail("cannot read " + printable(path.native()), text.error().what, text.error().cure);
  return text;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

Result<> write_private_file(const std::filesystem::path& path, std::string_view content) {
  std::string draft = path.native() + ".XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return file_error("write", path, errno);
  if (!write_all(file.get(), content) || fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
    const int code = errno;
    unlink(draft.c_str());
    return file_error("write", path, code);
  }
  const std::filesystem::path parent = path.has_parent_path() ? path.parent_path() : ".";
  const Fd folder(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || fsync(folder.get()) != 0) return file_error("write", path, errno);
  return {};
}

Result<Fd> lock_state_folder(const std::filesystem::path& folder) {
  const std::filesystem::path lock_path = folder / "lock";
  std::error_code shown_by_mkdir;
  std::filesystem::create_directories(lock_path.parent_path().parent_path(), shown_by_mkdir);
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
    return file_error("make the folder", folder, errno);
  Fd lock(::open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) return file_error("write in", folder, errno);
  if (lock_patiently(lock.get()) == 0) return lock;
  if (errno != EWOULDBLOCK) return file_error("lock", folder, errno);
  return fail("cannot use the state folder " + printable(folder.native()), "another process is using it",
              "stop that one, or give this one a folder of its own");
}

Result<std::string> kernel_boot_id(const std::filesystem::path& procfs) {
  return read_file(procfs / "sys/kernel/random/boot_id", 1_KiB).map([](const std::string& line) {
    return std::string(trimmed(line));
  });
}

}  // namespace wattle::platform
