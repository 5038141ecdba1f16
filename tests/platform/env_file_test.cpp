#include "platform/config/env_file.hpp"

#include <cstdlib>

#include "tests/support/check.hpp"

namespace wattle::test {

using platform::parse_env_file;

TEST_CASE("an env file reads as Docker reads it, however its lines end") {
  ::setenv("WATTLE_TEST_PASSED_ON", "mine", 1);
  const Labels expected{
      {"A", "\"b=c\" # d "}, {"EMPTY", ""}, {"SHELLS", "1"}, {"WATTLE_TEST_PASSED_ON", "mine"}};
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string text;
    for (const char* line : {"# A=no", "", "A=first", "  A=\"b=c\" # d ", "EMPTY=", "export SHELLS=1",
                             "WATTLE_TEST_PASSED_ON", "WATTLE_TEST_UNSET"})
      text.append(line).append(end);
    CHECK(must(parse_env_file(text, "a.env")) == expected);
  }
}

TEST_CASE("a faulty line of an env file is named, and never quoted") {
  for (const std::string line : {"=secret", "KEY: secret", "KEY = secret", "a secret"}) {
    const std::string message = describe(parse_env_file("A=1\n" + line, "a.env").error());
    CHECK(message.starts_with("a.env:2: "));
    CHECK(!contains(message, "secret"));
  }
}

}  // namespace wattle::test
