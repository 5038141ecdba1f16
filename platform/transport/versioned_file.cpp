#include "platform/transport/versioned_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/transport/token.hpp"

namespace wattle::platform {

Result<> write_versioned_file(const std::filesystem::path& path, const FileKind& kind,
                              const std::vector<std::string>& lines) {
  return write_private_file(path,
                            fmt::format("{} {}\n{}\n", kind.name, kind.version, fmt::join(lines, "\n")));
}

Result<std::vector<std::string>> read_versioned_file(const std::filesystem::path& path,
                                                     const FileKind& kind) {
  const auto text = read_text_file(path, 64_KiB);
  if (!text) return fail(text.error());
  std::vector<std::string> lines;
  for (const std::string_view line : split(trimmed(*text), '\n')) lines.emplace_back(trimmed(line));
  const auto head = split(lines.front(), ' ');
  int version = 0;
  if (head.size() == 2 && head[0] == kind.name) std::from_chars(head[1].begin(), head[1].end(), version);
  if (version > kind.version)
    return fail("cannot use " + printable(path.native()), "a newer wattle wrote it",
                "run that version or a later one");
  if (version < 1 && parse_token(*text))
    return fail("cannot use " + printable(path.native()),
                "it holds a host's join token, which is for `wattle join`",
                "put the right file in its place");
  if (head.size() == 2 && head[0] != kind.name && head[0].starts_with("wattle-"))
    return fail("cannot use " + printable(path.native()),
                fmt::format("its kind is {}, and not {}", in_quotes(head[0]), in_quotes(kind.name)),
                "name the right file");
  if (version < 1 || lines.size() != kind.lines + 1) return damaged_file(path);
  lines.erase(lines.begin());
  return lines;
}

tl::unexpected<Error> damaged_file(const std::filesystem::path& path) {
  return fail("cannot use " + printable(path.native()), "it is damaged",
              "restore it from a backup, or remove it and join the hosts again with new tokens");
}

bool may_exist(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::symlink_status(path, ignored).type() != std::filesystem::file_type::not_found;
}

}  // namespace wattle::platform
