// libFuzzer's way in. scripts/fuzz names the parser in WATTLE_FUZZ, and gives its corpus as the last
// argument.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <random>

#include "tests/fuzz/parsers.hpp"

namespace {

bool (*chosen)(std::string_view) = nullptr;

// Changing single bytes would hardly ever spell a value at the edge of its type.
std::string with_an_extreme_number(std::string text, unsigned seed) {
  constexpr std::array extremes{"-1",
                                "0",
                                "2147483647",
                                "-2147483648",
                                "4294967295",
                                "4294967296",
                                "999999999999",
                                "999999999999999",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "18446744073709551615",
                                "1e308",
                                "-1e308",
                                "1e-320",
                                "nan",
                                "inf",
                                "9999"};
  constexpr std::string_view digits = "0123456789";
  std::minstd_rand random(seed);
  const std::size_t digit = text.find_first_of(digits, random() % (text.size() + 1));
  if (digit == text.npos) return text;
  const std::size_t start = text.find_last_not_of(digits, digit) + 1;
  return text.replace(start, text.find_first_not_of(digits, start) - start,
                      extremes[random() % extremes.size()]);
}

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

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  if (seed % 2 == 0) return LLVMFuzzerMutate(data, size, most);
  const std::string text = with_an_extreme_number({data, data + size}, seed);
  if (text.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::ranges::copy(text, data);
  return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
