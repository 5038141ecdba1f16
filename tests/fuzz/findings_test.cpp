#include "platform/files.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/check.hpp"

namespace wattle::fuzz {
namespace {

TEST_CASE("each parser takes its samples, so the fuzzer starts past the first refusal") {
  for (const Parser& parser : all_parsers()) {
    for (const std::string& sample : parser.samples) {
      CAPTURE(parser.name);
      CAPTURE(sample.substr(0, 60));
      CHECK(parser.read(sample));
    }
  }
}

TEST_CASE("what the fuzzer has found does no more harm") {
  const Parsers parsers = all_parsers();
  for (const auto& file : std::filesystem::directory_iterator(test::source_dir() / "tests/fuzz/found")) {
    const std::string name = file.path().filename();
    CAPTURE(name);
    const auto parser = std::ranges::find(parsers, name.substr(0, name.find('-')), &Parser::name);
    REQUIRE(parser != parsers.end());
    CHECK_NOTHROW(parser->read(test::must(platform::read_file(file.path()))));
  }
}

}  // namespace
}  // namespace wattle::fuzz
