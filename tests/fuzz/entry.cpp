// libFuzzer's way in. scripts/fuzz names the parser in WATTLE_FUZZ, and gives its corpus as the last
// argument.

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "tests/fuzz/parsers.hpp"

namespace {

bool (*chosen)(std::string_view) = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const char* name = std::getenv("WATTLE_FUZZ");
  for (const wattle::fuzz::Parser& parser : wattle::fuzz::all_parsers()) {
    if (name == nullptr) fmt::print("{}\n", parser.name);
    if (name == nullptr || parser.name != name) continue;
    chosen = parser.read;
    for (std::size_t place = 0; place < parser.samples.size(); ++place)
      std::ofstream(fmt::format("{}/sample-{}", (*argv)[*argc - 1], place)) << parser.samples[place];
  }
  if (chosen == nullptr) std::exit(name == nullptr ? 0 : 2);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
