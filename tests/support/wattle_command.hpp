#pragma once

// Runs the `wattle` program, for the commands that need no daemon.

#include <nlohmann/json.hpp>

#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline platform::Exit wattle(Words words) {
  words.insert(words.begin(), build_dir() / "bin/wattle");
  return must(platform::run(
      {.argv = std::move(words), .env = {{"TZ", "UTC"}}, .deadline = 5min, .most_output = 16_MiB}));
}

inline Json json_of(Words words) {
  words.emplace_back("--json");
  const platform::Exit exit = wattle(std::move(words));
  REQUIRE_MESSAGE(exit.code == 0, exit.err);
  return Json::parse(exit.out);
}

inline double number(const Json& json, const std::string& pointer) {
  return json.at(Json::json_pointer(pointer));
}

}  // namespace wattle::test
