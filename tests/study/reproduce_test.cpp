// scripts/reproduce, and the experiments that it runs.

#include <fmt/core.h>

#include "tests/study/programs.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a quick reproduction prints what its runs gave, and leaves the doc alone") {
  if (!platform::run({.argv = {"jq", "--version"}})) return skip_aloud("scripts/reproduce needs jq");
  const TempDir copy;
  for (const char* part : {"scripts", "experiments", "bench"})
    fs::copy(source_dir() / part, copy / part, fs::copy_options::recursive);
  const fs::path doc = copy.write("docs/results.md", "<!-- energy -->\nold\n<!-- end -->\n");
  copy.write("build/reproduce/quick/published.safetensors",
             text_of(source_dir() / "models/qmix.safetensors"));
  const platform::Exit exit =
      run({"env", "WATTLE_BIN=" + (build_dir() / "bin").native(), copy / "scripts/reproduce", "--quick"});
  REQUIRE_MESSAGE(exit.code == 0, exit.err);

  const auto rows = rows_of(text_of(copy / "build/reproduce/quick/published.csv"));
  double percent = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    CHECK(rows[row].at("as_published") == "true");
    if (rows[row].at("policy") == "the method")
      percent += 100 * std::stod(rows[row].at("energy_kwh")) / std::stod(rows[row % 3].at("energy_kwh")) / 3;
  }
  CHECK_MESSAGE(contains(exit.out, fmt::format("| the method | 40.8 | {:.1f} |", percent)), exit.out);
  for (const char* row : {"| unbalanced |", "| both heads |", "| `gnn-aware` |"})
    CHECK_MESSAGE(contains(exit.out, row), exit.out);
  CHECK(contains(exit.err, "odts is skipped"));
  CHECK(contains(text_of(doc), "old"));
}

}  // namespace
}  // namespace wattle::test
