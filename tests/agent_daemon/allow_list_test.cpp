#include "agent/daemon/allow_list.hpp"

#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using agent::admit;
using Allow = platform::AgentConfig::Allow;

TEST_CASE("a mount is judged by where it really leads") {
  const TempDir root;
  root.write("data/in/file", "");
  root.write("data-private/key", "");
  std::filesystem::create_symlink(root / "data-private", root / "data/out");
  std::filesystem::create_symlink(root / "data/in", root / "short");
  const auto mounting = [&](std::string_view source, const std::string& target = "/in") {
    return admit({.image = "x", .mounts = {{root / source, target}}}, {.mounts = {root / "data"}});
  };
  CHECK(must(mounting("short")).mounts.front().source == std::filesystem::canonical(root / "data/in"));
  for (const char* outside : {"data-private", "data/out/key", "data/../data-private", "absent"})
    CHECK_MESSAGE(contains(mounting(outside).error().what, "does not allow"), outside);
  CHECK(contains(mounting("data/absent").error().what, "does not exist"));
  CHECK(!std::filesystem::exists(root / "data/absent"));
  CHECK(!mounting("data/in", "/in,source=/elsewhere"));
}

TEST_CASE("devices and ports must be listed, and users only if there is a list") {
  const TaskSpec task{.image = "x", .devices = {"/dev/null"}, .ports = {{8080, 80}}, .user = "1000"};
  const Allow all{.devices = {"/dev/null"}, .ports = {{8000, 8999}}};
  CHECK(admit(task, all));
  CHECK(!admit(task, {.ports = all.ports}));
  CHECK(!admit(task, {.devices = all.devices, .ports = {{80, 80}}}));
  const Allow one_user{.users = {{"1000"}}};
  CHECK(admit({.image = "x", .user = "1000"}, one_user));
  CHECK(!admit({.image = "x", .user = "root"}, one_user));
  CHECK(!admit({.image = "x"}, one_user));
}

TEST_CASE("an image is a name, never a file of the host's") {
  for (const char* good : {"blender:4", "registry.example:5000/a/b@sha256:0f"})
    CHECK(admit({.image = good}, {}));
  for (const char* bad : {"", "docker-archive:/root/x.tar", "dir:../x", "a b", "-x"})
    CHECK_MESSAGE(!admit({.image = bad}, {}), bad);
}

}  // namespace wattle::test
