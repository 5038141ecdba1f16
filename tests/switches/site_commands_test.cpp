#include "platform/config/coordinator_config.hpp"
#include "platform/files.hpp"
#include "platform/switches/switch.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/switches/failure.hpp"

namespace wattle::test {
namespace {

using namespace platform;

Result<SiteSwitches> switches_in(const std::string& text) {
  return read_coordinator_config(must(TomlFile::parse(text, "coordinator.toml")))
      .map([](const CoordinatorConfig& config) { return config.switches; });
}

Result<bool> status_by(const std::string& script, Duration timeout = 30s) {
  return is_on({.name = "strip"},
               {{"strip", {.on = {"true"}, .status = {"sh", "-c", script}, .timeout = timeout}}}, "a");
}

TEST_CASE("a site's command gets the host and the argument as data") {
  const TempDir dir;
  const SiteSwitches site{
      {"strip",
       {.on = {"sh", "-c", R"(printf '%s|%s' "$WATTLE_HOST" "$WATTLE_SWITCH_ARGUMENT" >"$0")",
               dir / "got"}}}};
  const std::string argument = "rack 2; $(echo socket) '3'";
  must(power_on({.name = "strip", .argument = argument}, site, "node1"));
  CHECK(must(read_file(dir / "got")) == "node1|" + argument);

  for (const std::string& refused : {std::string("--off"), std::string("a\nb"), std::string(257, 'a')})
    CHECK_FALSE(checked(CommandSwitch{.name = "strip", .argument = refused}, site));
  CHECK(contains(why_not(checked(CommandSwitch{.name = "/bin/true"}, site)), "there is only strip"));
}

TEST_CASE("a host is off only if the status command succeeds and says so") {
  CHECK(must(status_by("printf 'ON\\r\\n'")));
  CHECK_FALSE(must(status_by("echo off")));
  CHECK(contains(why_not(status_by("true")), "print only"));
  CHECK(contains(why_not(status_by("echo offline")), "\"offline\""));
  CHECK(contains(why_not(status_by("echo off; echo no route >&2; exit 3")), "exited with 3: no route"));
  CHECK(contains(why_not(status_by("echo off; sleep 60", 100ms)), "stopped after 100ms"));
  CHECK(
      contains(why_not(power_on({.name = "gone"}, {{"gone", {.on = {"/nonexistent"}}}}, "a")), "cannot run"));
}

TEST_CASE("a switch reads the state if it has a status command, and wakes its host even after losing that") {
  SiteSwitches site = must(switches_in("[[switch]]\nname = 'strip'\non = ['true']\nstatus = ['echo', 'on']"));
  const PowerSwitch chosen = must(checked(CommandSwitch{.name = "strip"}, site));
  CHECK(reads_state(chosen));
  site["strip"].status.clear();
  CHECK_FALSE(reads_state(must(checked(CommandSwitch{.name = "strip"}, site))));
  CHECK(contains(why_not(make_switch("a", chosen, site)->is_on()), "lost its status command"));
  CHECK(make_switch("a", chosen, site)->power_on());
}

TEST_CASE("each fault of a [[switch]] is named with its line") {
  const std::string faults = why_not(switches_in(R"([[switch]]
name = "a"
on = ["bin/strip"]
off = ["strip", "off"]
[[switch]]
name = "a"
timeout = "1h")"));
  for (const char* part : {":3: switch.on: the program's path", ":4: unknown key",
                           ":5: switch.on: it is missing", ":6: switch.name: another", ":7: switch.timeout"})
    CHECK_MESSAGE(contains(faults, part), faults);
  CHECK(contains(why_not(switches_in("[switch.strip]\non = ['true']")), "[[switch]]"));
}

}  // namespace
}  // namespace wattle::test
