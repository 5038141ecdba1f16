#include "agent/daemon/engine/group_names.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.hpp"

namespace wattle::agent {

Result<> check_group_names(std::string_view archive, const Submitter& submitter) {
  constexpr std::size_t block = 512;
  constexpr std::size_t type_place = 156;
  const std::string what = fmt::format("the image's {} could give its submitter other groups", group_file);
  // An extended header, such as for a time with a fraction, may come first.
  if (archive.size() > 2 * block && archive[type_place] == 'x') archive.remove_prefix(2 * block);
  if (archive.size() < block || archive[type_place] != '0')
    return fail(what, "it is not a plain file", "build the image with one");
  archive.remove_prefix(block);
  for (const std::string_view line : split(archive, '\n')) {
    const auto fields = split(line, ':');
    // Engines take off white space of every script.
    std::string name(fields.front());
    std::erase_if(name, [](unsigned char letter) { return letter <= ' ' || letter > '~'; });
    const auto gid = parse_whole_number(name, 0, UINT32_MAX);
    if (gid && std::ranges::count(submitter.groups, *gid) > 0 && (fields.size() < 3 || fields[2] != name))
      return fail(what, "it has a group called " + name, "give that group a name that is no number");
  }
  return {};
}

bool covers_group_file(const Mount& mount) {
  const std::filesystem::path inside =
      std::filesystem::path(group_file)
          .lexically_relative(std::filesystem::path(mount.target).lexically_normal());
  return *inside.begin() != "..";
}

}  // namespace wattle::agent
