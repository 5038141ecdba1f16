#include "platform/password_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;

// The file itself comes first, since it is never stale.
Result<std::string> read_secret(const fs::path& path) {
  constexpr Bytes most = 4_KiB;
  auto text = read_text_file(path, most);
  const char* credentials = std::getenv("CREDENTIALS_DIRECTORY");
  std::error_code ignored;
  if (text || credentials == nullptr || ::access(path.c_str(), R_OK) == 0) return text;
  if (path.lexically_normal().parent_path() != credentials_folder) {
    text.error().cure =
        fmt::format("put it in {}, restart the service, and name it there", credentials_folder);
    return text;
  }
  const fs::path copy = fs::path(credentials) / ("wattle_" + path.filename().string());
  if (fs::exists(copy, ignored)) return read_text_file(copy, most);
  return fail("cannot read " + printable(path.native()), "it was not there when the service started",
              "check the name, and restart the service");
}

}  // namespace

Result<std::string> read_password(const std::filesystem::path& path, std::size_t longest) {
  const auto text = read_secret(path);
  if (!text) return fail(text.error());
  std::vector<std::string_view> lines;
  for (const std::string_view line : split(*text, '\n'))
    if (!trimmed(line).empty()) lines.push_back(line.substr(0, line.find_last_not_of('\r') + 1));
  const auto refuse = [&](std::string why) {
    return fail("cannot use the password in " + printable(path.string()), std::move(why),
                "put the password in it, alone on one line");
  };
  if (lines.empty()) return refuse("the file is empty");
  if (lines.size() > 1) return refuse("the file has several lines");
  if (lines[0].size() > longest || lines[0].find('\0') != std::string_view::npos)
    return refuse(fmt::format("this kind of password is text of up to {} bytes", longest));
  return std::string(lines[0]);
}

}  // namespace wattle::platform
