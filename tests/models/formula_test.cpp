#include "models/formula.hpp"

#include "core/random.hpp"
#include "models/library.hpp"
#include "tests/support/check.hpp"

namespace wattle::models {
namespace {

using test::contains;
using test::must;
using Values = std::array<float, Term::leaves>;

constexpr Values usual{0.125F, 0.25F, 0.5F, 1, 0.5F};

Formula rule(std::string_view text) { return *must(Formula::load(text)); }

float score(const Formula& formula, const Values& values = usual) {
  std::array<std::array<float, Formula::lanes>, Term::leaves> lanes{};
  Formula::Leaves leaves{};
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    lanes[leaf].fill(values[leaf]);
    leaves[leaf] = lanes[leaf].data();
  }
  std::vector<float> scratch;
  return formula.evaluate(leaves, Formula::lanes, scratch)[Formula::lanes - 1];
}

std::string refusal(std::string_view text) {
  const auto loaded = Formula::load(text);
  REQUIRE_FALSE_MESSAGE(loaded.has_value(), text);
  return describe(loaded.error());
}

/// Without division, which rounds, all its values are exact.
Terms random_terms(int depth, bool divides, Random& random) {
  if (depth == 0 || random.chance(0.2)) return {{static_cast<Term::Kind>(Term::operators + random.below(3))}};
  Terms terms{{static_cast<Term::Kind>(random.below(divides ? 4 : 3))}};
  for (int operand = 0; operand < 2; ++operand)
    for (const Term term : random_terms(depth - 1, divides, random)) terms.push_back(term);
  return terms;
}

TEST_CASE("a rule is worked out as at school, and division by zero gives 1") {
  CHECK(score(rule("cpu + memory * free_cpu")) == 0.25F);
  CHECK(score(rule("(cpu + memory) * free_cpu")) == 0.1875F);
  CHECK(score(rule("free_memory - free_cpu - memory")) == 0.25F);
  CHECK(score(rule("free_memory / free_cpu / memory")) == 8);
  CHECK(score(rule("-balance * -2")) == 1);
  CHECK(score(rule("7 / (balance - free_cpu)")) == 1);
}

TEST_CASE("a rule reads the same as people save it") {
  const Terms clean = rule("version = 1\nscore = cpu / free_cpu - 0.5 * balance\n").terms;
  for (const char* text : {"\ufeffVersion=1\r\n\r\nSCORE = CPU / Free_CPU - 0.5*balance # ours\r\n",
                           "# a title\ncpu \u00f7 free_cpu\n  \u2212\u00a0.5 \u00d7 balance"})
    CHECK_MESSAGE(rule(text).terms == clean, text);
}

TEST_CASE("a faulty rule is refused with its line and the cure") {
  CHECK(contains(refusal("version = 1\nscore = cpu + free_cpus"), "line 2"));
  CHECK(contains(refusal("cpu + free_cpus"), "did you mean free_cpu?"));
  CHECK(contains(refusal("0,5 * cpu"), "write a point"));
  CHECK(contains(refusal("(cpu + memory"), "expected )"));
  CHECK(contains(refusal(""), "expected a number or a name"));
  CHECK(contains(refusal("nan"), "expected a number or a name"));
  CHECK(contains(refusal("version = 2\nscore = cpu"), "upgrade wattle"));
  CHECK(contains(refusal(std::string_view("\xff\xfe"
                                          "c\0p\0u\0",
                                          8)),
                 "UTF-16"));
  CHECK(contains(refusal(std::string(60'000, '(')), "nests deeper"));
  std::string sum = "cpu";
  for (int term = 0; term < 200; ++term) sum += " + cpu";
  CHECK(contains(refusal(sum), "over 255 terms"));
}

TEST_CASE("simplifying drops what cancels") {
  CHECK(rule("(cpu + memory) - memory + (balance - balance) * free_cpu").simplified().text() == "cpu");
  CHECK(rule("free_cpu * (cpu / cpu) - (1 + 2)").simplified().text() == "free_cpu - 3");
}

TEST_CASE("any rule is saved exactly, and scores the same once it is simplified") {
  Random random{1};
  for (int round = 0; round < 2000; ++round) {
    const Formula any{random_terms(5, true, random)};
    CHECK(rule(any.save({"a\nscore = 0"})).terms == any.terms);
    const Formula exact{random_terms(3, false, random)};
    CHECK_MESSAGE(score(exact.simplified()) == score(exact), exact.text());
  }
}

TEST_CASE("each shipped model loads, and a damaged or mistaken one is refused and changes nothing") {
  const std::array<std::pair<std::string_view, std::string_view>, 3> networks{
      {{"odts", embedded_odts()}, {"gnn", embedded_gnn()}, {"unreal", embedded_unreal()}}};
  Library library;
  for (const auto& [name, bytes] : networks) {
    CHECK(library.load(name, bytes));
    std::string flipped(bytes);
    flipped.back() ^= 1;
    for (const std::string_view bad : {std::string_view(flipped), bytes.substr(0, bytes.size() / 2),
                                       embedded_evolved(), name == "gnn" ? embedded_odts() : embedded_gnn()})
      CHECK_FALSE_MESSAGE(library.load(name, bad).has_value(), name);
    CHECK_FALSE(library.load("evolved", bytes).has_value());
  }
  CHECK(library.evolved().terms == rule(embedded_evolved()).terms);
}

}  // namespace
}  // namespace wattle::models
