#include "agent/daemon/path_rights.hpp"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>

#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

TEST_CASE("a path is in reach only through folders that the user may enter") {
  const TempDir home;
  const auto file = home.write("inner/file", "");
  ::chmod((home / "inner").c_str(), 0777);
  const std::uint32_t stranger = ::getuid() + 1;
  const std::array member{::getgid()};
  const auto with_mode = [&](mode_t mode, std::uint32_t uid, std::span<const std::uint32_t> groups) {
    ::chmod(home.path().c_str(), mode);
    return agent::can_reach(file, uid, groups);
  };
  CHECK(with_mode(0700, ::getuid(), {}));
  CHECK(with_mode(0701, stranger, {}));
  CHECK(with_mode(0710, stranger, member));
  CHECK(!with_mode(0776, stranger, {}));
  CHECK(!with_mode(0707, stranger, member));

  constexpr auto nobody = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);
  const struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 5> entries;
  } acl{{POSIX_ACL_XATTR_VERSION},
        {{{ACL_USER_OBJ, 7, nobody},
          {ACL_USER, 1, stranger},
          {ACL_GROUP_OBJ, 0, nobody},
          {ACL_MASK, 1, nobody},
          {ACL_OTHER, 0, nobody}}}};
  if (::setxattr(home.path().c_str(), "system.posix_acl_access", &acl, sizeof acl, 0) != 0)
    return skip_aloud("mounts below ACLs, since this file system has none");
  CHECK(with_mode(0710, stranger, {}));
  CHECK(!with_mode(0710, stranger + 1, member));
  CHECK(!with_mode(0700, stranger, {}));
}

}  // namespace wattle::test
