#include "platform/config/toml_reader.hpp"

#include <array>

#include "core/text.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace platform;

namespace {

constexpr std::array<std::string_view, 2> colours{"red", "green"};

std::string refusal(std::string_view text) {
  const auto file = TomlFile::parse(text, "f");
  return file ? "accepted" : file.error().what;
}

std::string repeated(std::string_view part, int count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

}  // namespace

TEST_CASE("each getter reads its type") {
  const TomlFile file = must(TomlFile::parse(R"(
    on = true
    count = 3
    share = 1
    colour = "Green"
    at = 2027-01-05T09:00:00+01:00
    cores = 0.07
    labels = { rack = 4, "a.b" = "c" }
    [power]
    idle = "60W"
  )",
                                             "f"));
  const TomlTable root = file.root();
  CHECK(root.boolean("on") == true);
  CHECK(root.integer("count", 0, 3) == 3);
  CHECK(root.number("share", 0, 1) == 1.0);
  CHECK(root.choice("colour", colours) == 1U);
  CHECK(root.time("at") == Time{1'799'136'000s});
  CHECK(root.cores("cores") == Cores{70});
  CHECK(root.text_map("labels") == std::map<std::string, std::string>{{"rack", "4"}, {"a.b", "c"}});
  CHECK(root.table("power").watts("idle") == Watts{60});
  CHECK_FALSE(root.table("absent").duration("slot"));
  CHECK(file.top_level_keys().size() == 8);
  CHECK(file.finish());
}

TEST_CASE("every fault is listed in line order, with its cure") {
  const TomlFile file = must(TomlFile::parse(R"(on = "yes"
count = 4
share = nan
colour = "gren"
[power]
idel = "60W"
slot = 30
"\u001b[2J" = 1)",
                                             "a.toml"));
  const TomlTable power = file.root().table("power");
  power.require("idle", "\"60W\"");
  CHECK_FALSE(power.duration("slot"));
  CHECK_FALSE(file.root().choice("colour", colours));
  CHECK_FALSE(file.root().number("share", 0, 1));
  CHECK_FALSE(file.root().integer("count", 0, 3));
  CHECK_FALSE(file.root().boolean("on"));
  CHECK(file.finish().error().what ==
        R"(a.toml:1: on: expected true or false, found text; write one of the two, without quotes
a.toml:2: count: 4 is out of range; write a whole number from 0 to 3
a.toml:3: share: nan is out of range; write a number from 0 to 1
a.toml:4: colour: "gren" is not a choice; did you mean "green"?
a.toml:5: power.idle: it is missing; add a line like idle = "60W"
a.toml:6: unknown key "power.idel"; did you mean "idle"?
a.toml:7: power.slot: "30" is not a duration: it has no unit; write it like "90s", "1h30m" or "2d"
a.toml:8: unknown key "power.\x1b[2J"; the keys here are idle, slot)");
}

TEST_CASE("a file from Windows reads like a clean one") {
  const TempDir dir;
  const std::string text = "# note\r\nname = \"x\"\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : text) utf16 += {letter, '\0'};
  for (const std::string& saved : {"\xef\xbb\xbf" + text, utf16})
    CHECK(must(TomlFile::read(dir.write("f", saved))).root().text("name") == "x");
}

TEST_CASE("a syntax error names its line and a cure") {
  CHECK(refusal("a = 1\nmemory = 4GiB").starts_with("f:2: "));
  CHECK(contains(refusal("memory = 4GiB"), "with quotes"));
  CHECK(contains(refusal("a = 1\na = 2"), "only one"));
  CHECK(contains(refusal("a = 1\rb = 2\r"), "line ends"));
  CHECK(contains(refusal("a\u00a0= 1"), "no-break space"));
  CHECK(contains(refusal("a = \u201cx\u201d"), "curly"));
  CHECK(contains(refusal("a = \"C:\\data\""), "backslash"));
  CHECK(contains(refusal("name: render\n"), "this is TOML"));
  CHECK(contains(refusal("a = \"caf\xe9\"\n"), "save the file as UTF-8"));
}

TEST_CASE("size, depth and the list of faults are bounded") {
  CHECK(contains(refusal(std::string((1 << 20) + 1, '\n')), "larger than 1MiB"));
  CHECK(contains(refusal("\na = " + std::string(500'000, '[')), "f:2: it nests"));
  CHECK(contains(refusal("a = '''x''''\n" + repeated("a.", 400'000) + "a = 1"), "f:2: it nests"));
  CHECK(contains(refusal("[" + repeated("\"=\".", 200'000) + "a]"), "it nests"));
  CHECK(refusal("a = \"\\\"" + repeated("[.", 99) + "\" # " + repeated("{.", 99)) == "accepted");

  std::string keys;
  for (int count = 0; count < 50'000; ++count) keys += "k" + std::to_string(count) + "=1\n";
  const std::string faults = must(TomlFile::parse(keys, "f")).finish().error().what;
  CHECK(split(faults, '\n').back() == "and 49800 more");
}

}  // namespace wattle::test
