#include "agent/daemon/path_rights.hpp"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

std::vector<posix_acl_xattr_entry> acl_of(const fs::path& folder) {
  constexpr std::size_t largest_attribute = 65'536;
  std::vector<char> bytes(largest_attribute);
  const ssize_t size = ::getxattr(folder.c_str(), "system.posix_acl_access", bytes.data(), bytes.size());
  std::vector<posix_acl_xattr_entry> entries;
  for (ssize_t at = sizeof(posix_acl_xattr_header); at + ssize_t{sizeof(posix_acl_xattr_entry)} <= size;
       at += sizeof(posix_acl_xattr_entry))
    std::memcpy(&entries.emplace_back(), bytes.data() + at, sizeof(posix_acl_xattr_entry));
  return entries;
}

// In the kernel's order: the owner, a user by name, the groups, and only then the others.
bool can_enter(const fs::path& folder, std::uint32_t uid, std::span<const std::uint32_t> groups) {
  struct stat status {};
  if (::stat(folder.c_str(), &status) != 0) return errno == ENOENT;
  if (status.st_uid == uid) return (status.st_mode & S_IXUSR) != 0;
  const auto is_member = [&](std::uint32_t gid) { return std::ranges::count(groups, gid) > 0; };
  // With an ACL, this bit is its mask.
  const bool groups_may = (status.st_mode & S_IXGRP) != 0;
  const auto acl = acl_of(folder);
  bool is_in_a_group = acl.empty() && is_member(status.st_gid);
  bool a_group_may = is_in_a_group;
  for (const posix_acl_xattr_entry& entry : acl) {
    const int tag = le16toh(entry.e_tag);
    const bool may = (le16toh(entry.e_perm) & ACL_EXECUTE) != 0;
    if (tag == ACL_USER && le32toh(entry.e_id) == uid) return may && groups_may;
    if ((tag == ACL_GROUP && is_member(le32toh(entry.e_id))) ||
        (tag == ACL_GROUP_OBJ && is_member(status.st_gid))) {
      is_in_a_group = true;
      a_group_may |= may;
    }
  }
  return is_in_a_group ? a_group_may && groups_may : (status.st_mode & S_IXOTH) != 0;
}

}  // namespace

bool can_reach(const fs::path& path, std::uint32_t uid, std::span<const std::uint32_t> groups) {
  fs::path folder;
  return std::ranges::all_of(path.parent_path(),
                             [&](const fs::path& part) { return can_enter(folder /= part, uid, groups); });
}

}  // namespace wattle::agent
