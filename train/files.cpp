#include "train/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>

namespace wattle::train {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

tl::unexpected<Error> cannot_read(const fs::path& path, std::string cause) {
  return fail(fmt::format("cannot read {:?}", path.string()), std::move(cause), "check the path");
}

tl::unexpected<Error> cannot_write(const fs::path& path, std::string cause) {
  return fail(fmt::format("cannot write {:?}", path.string()), std::move(cause),
              "name a file in a folder that you may write to, on a disk with room");
}

}  // namespace

Result<std::string> read_file(const fs::path& path, std::size_t max_bytes) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error))
    return cannot_read(path, "it is not a plain file");
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) return cannot_read(path, error.message());
  if (size > max_bytes) return cannot_read(path, fmt::format("it is larger than {} MiB", max_bytes >> 20));

  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) return cannot_read(path, errno_text(errno));
  std::string bytes(size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, size, file.get()));
  if (std::ferror(file.get()) != 0) return cannot_read(path, errno_text(errno));
  return bytes;
}

Result<models::Weights> weights_at(const std::string& path) {
  if (path.empty()) return models::shipped_weights();
  return read_file(path, models::qmix_weights.max_bytes).and_then([&](const std::string& bytes) {
    return models::load_weights(bytes).map_error([&](Error error) {
      error.what = fmt::format("cannot load {:?}: {}", path, error.what);
      return error;
    });
  });
}

Result<> check_writable(const fs::path& path) {
  std::error_code error;
  if (!path.has_filename() || (fs::exists(path, error) && !fs::is_regular_file(path, error)))
    return cannot_write(path, "it is not a plain file");
  const fs::path folder = path.has_parent_path() ? path.parent_path() / "." : fs::path(".");
  if (access(folder.c_str(), W_OK) != 0) return cannot_write(path, errno_text(errno));
  return {};
}

Result<> replace_file(const fs::path& path, std::string_view bytes) {
  const std::string draft = fmt::format("{}.{}.tmp", path.string(), getpid());
  const File file(std::fopen(draft.c_str(), "wb"));
  if (file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), path.c_str()) == 0)
    return {};
  const int cause = errno;
  std::remove(draft.c_str());
  return cannot_write(path, errno_text(cause));
}

}  // namespace wattle::train
