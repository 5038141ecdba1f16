#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <iostream>

#include "tests/support/check.hpp"

namespace wattle::test {

std::filesystem::path source_dir() { return WATTLE_SOURCE_DIR; }
std::filesystem::path build_dir() { return WATTLE_BUILD_DIR; }

void skip_aloud(std::string_view why) { std::cout << "SKIPPED: " << why << '\n' << std::flush; }

}  // namespace wattle::test
