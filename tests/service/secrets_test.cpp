// What the coordinator's own user may and may not reach.

#include <unistd.h>

#include <cstdlib>

#include "platform/password_file.hpp"
#include "platform/process.hpp"
#include "platform/switches/inventory.hpp"
#include "platform/switches/ipmi.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;
using namespace platform;

std::string password_or_why(const fs::path& file) {
  const auto password = read_password(file);
  return password ? *password : describe(password.error());
}

TEST_CASE("a password that cannot be read comes from its credential, and only one in the folder for them") {
  const TempDir folder;
  folder.write("wattle_of-this-test", "handed over\r\n");
  const fs::path file = fs::path(credentials_folder) / "of-this-test";
  CHECK(!read_password(file));

  ::setenv("CREDENTIALS_DIRECTORY", folder.path().c_str(), 1);
  CHECK(password_or_why(file) == "handed over");
  CHECK(contains(password_or_why(fs::path(credentials_folder) / "added-later"), "restart the service"));
  CHECK(contains(password_or_why(folder / "of-this-test"), "put it in /etc/wattle/credentials"));
  CHECK(password_or_why(folder.write("of-this-test", "its own")) == "its own");
  ::unsetenv("CREDENTIALS_DIRECTORY");
}

TEST_CASE("an inventory that the coordinator's user wrote gives that user nothing of root's") {
  if (::geteuid() != 0) return skip_aloud("waking with another user's inventory needs root");
  constexpr uid_t nobody = 65534;
  const TempDir folder;
  fs::permissions(folder.path(), fs::perms::others_exec, fs::perm_options::add);
  const fs::path roots = folder.write("roots", "secret");
  const fs::path open = folder.write("open", "secret");
  fs::permissions(roots, fs::perms::owner_read);
  fs::permissions(open, fs::perms::owner_read | fs::perms::others_read);
  const auto with = [](const std::string& file) { return IpmiSwitch{"bmc.invalid", 623, "u", file}; };
  const Inventory written{.hosts = {{"a", with(open)},
                                    {"b", with("/etc/wattle/credentials/bmc")},
                                    {"c", with(roots)},
                                    {"d", with("/etc/wattle/../.." + roots.string())}},
                          .site = {{"strip", {.on = {"id", "-u"}}}}};

  Inventory inventory = written;
  limit_to_rights_of_owner(inventory, folder / "inventory.toml");
  CHECK(inventory == written);

  REQUIRE(::chown(folder.path().c_str(), nobody, nobody) == 0);
  limit_to_rights_of_owner(inventory, folder / "inventory.toml");
  CHECK(must(run({.argv = inventory.site.at("strip").on})).out == "65534\n");
  CHECK(inventory.site.at("strip").status.empty());
  for (const std::size_t kept : {0, 1}) CHECK(inventory.hosts[kept] == written.hosts[kept]);
  for (const std::size_t refused : {2, 3}) {
    const auto valid = validate(std::get<IpmiSwitch>(inventory.hosts[refused].power_switch));
    REQUIRE(!valid);
    CHECK(contains(describe(valid.error()), "beyond the coordinator's reach"));
  }
}

}  // namespace
}  // namespace wattle::test
