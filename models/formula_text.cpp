// The part of formula.hpp that reads and writes a rule's file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/text.hpp"
#include "models/formula.hpp"

namespace wattle::models {
namespace {

constexpr std::array<std::string_view, Term::leaves> leaf_names{"cpu", "memory", "free_cpu", "free_memory",
                                                                "balance"};
/// As they are written, and as a word processor changes them.
constexpr std::array<std::array<std::string_view, 3>, Term::operators> signs{
    {{"+", "+", "+"}, {"-", "\u2212", "\u2013"}, {"*", "\u00d7", "\u00b7"}, {"/", "\u00f7", "/"}}};
constexpr int deepest_nesting = 128;

int rank_of(const Term& term) { return !term.is_operator() ? 2 : term.kind < Term::multiply ? 0 : 1; }

std::string spelled(std::span<const Term> terms, int least_rank) {
  const Term& term = terms[0];
  if (term.kind == Term::number) return fmt::format("{}", term.value);
  if (!term.is_operator()) return std::string(leaf_names[term.kind - Term::operators]);
  const auto left = first_operand(terms.subspan(1));
  const int rank = rank_of(term);
  std::string text = fmt::format("{} {} {}", spelled(left, rank), signs[term.kind][0],
                                 spelled(terms.subspan(1 + left.size()), rank + 1));
  return rank < least_rank ? fmt::format("({})", text) : text;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Result<Terms> file() {
    if (take("version")) {
      const auto version = take("=") ? number() : std::nullopt;
      if (!version || *version < 1) return refuse("expected a version", "write version = 1");
      if (*version > Formula::version)
        return refuse(fmt::format("this wattle reads up to version {}", Formula::version), "upgrade wattle");
    }
    if (take("score") && !take("=")) return refuse("expected = after score");
    auto terms = chain(0);
    if (skip_blanks(); terms && !rest_.empty())
      return refuse("expected one of + - * /",
                    rest_.starts_with(',') ? "write a point before the decimals" : usual_cure);
    return terms;
  }

 private:
  static constexpr const char* usual_cure = "write it like score = cpu / free_cpu - 0.5 * balance";

  [[nodiscard]] tl::unexpected<Error> refuse(std::string_view cause, std::string cure = usual_cure) const {
    const std::string_view here = rest_.substr(0, rest_.find_first_of("\r\n"));
    return fail("not a usable rule",
                fmt::format("line {}, at {}: {}", line_, here.empty() ? "its end" : in_quotes(here), cause),
                std::move(cure));
  }

  void skip_blanks() {
    constexpr std::string_view no_break_space = "\u00a0";
    while (!rest_.empty()) {
      if (rest_.starts_with('#')) {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (rest_.starts_with(no_break_space)) {
        rest_.remove_prefix(no_break_space.size());
      } else if (std::string_view(" \t\r\n").find(rest_[0]) != std::string_view::npos) {
        if (rest_.size() > 1 && (rest_[0] == '\n' || (rest_[0] == '\r' && rest_[1] != '\n'))) ++line_;
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  bool take(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool take(Term::Kind sign) {
    return std::ranges::any_of(signs[sign], [&](std::string_view spelling) { return take(spelling); });
  }

  std::optional<float> number() {
    skip_blanks();
    float value = 0;
    const auto parsed = std::from_chars(rest_.begin(), rest_.end(), value);
    if (parsed.ec != std::errc{} || !std::isfinite(value)) return std::nullopt;
    rest_ = {parsed.ptr, rest_.end()};
    return value;
  }

  /// Operands with signs of this rank between them.
  Result<Terms> chain(int rank) {
    const auto next = [&] { return rank == 0 ? chain(1) : operand(); };
    const auto [one, other] =
        rank == 0 ? std::pair(Term::add, Term::subtract) : std::pair(Term::multiply, Term::divide);
    for (Result<Terms> left = next();;) {
      if (!left) return left;
      if (left->size() > Formula::most_terms)
        return refuse(fmt::format("it has over {} terms", Formula::most_terms), "shorten it");
      const bool is_one = take(one);
      if (!is_one && !take(other)) return left;
      Result<Terms> right = next();
      if (!right) return right;
      left->insert(left->begin(), {is_one ? one : other});
      left->insert(left->end(), right->begin(), right->end());
    }
  }

  Result<Terms> operand() {
    if (depth_ == deepest_nesting)
      return refuse(fmt::format("it nests deeper than {}", deepest_nesting), "shorten it");
    ++depth_;
    Result<Terms> terms = take(Term::subtract) ? operand().map(negated) : take("(") ? bracketed() : leaf();
    --depth_;
    return terms;
  }

  static Terms negated(Terms terms) {
    if (terms[0].kind == Term::number) return {{Term::number, -terms[0].value}};
    terms.insert(terms.begin(), {{Term::subtract}, {Term::number, 0}});
    return terms;
  }

  Result<Terms> bracketed() {
    Result<Terms> inner = chain(0);
    return !inner || take(")") ? inner : refuse("expected ) or one of + - * /");
  }

  Result<Terms> leaf() {
    if (const auto value = number()) return Terms{{Term::number, *value}};
    const std::string_view word = rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
    const auto* found = std::ranges::find(leaf_names, word);
    if (found == leaf_names.end()) {
      const std::string_view meant = nearest(word, leaf_names);
      return refuse("expected a number or a name",
                    word.empty() || meant.empty()
                        ? fmt::format("the names are {}", fmt::join(leaf_names, ", "))
                        : fmt::format("did you mean {}?", meant));
    }
    rest_.remove_prefix(word.size());
    return Terms{{static_cast<Term::Kind>(Term::operators + (found - leaf_names.begin()))}};
  }

  std::string_view rest_;
  int line_ = 1;
  int depth_ = 0;
};

}  // namespace

Result<std::shared_ptr<const Formula>> Formula::load(std::string_view text) {
  if (text.size() > most_bytes)
    return fail("not a usable rule", fmt::format("it is larger than {} KiB", most_bytes >> 10),
                "check the path");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.find('\0') != std::string_view::npos)
    return fail("not a usable rule", "it is UTF-16, or not text", "check the path, or save it as UTF-8");
  if (constexpr std::string_view mark = "\ufeff"; text.starts_with(mark)) text.remove_prefix(mark.size());
  return Parser(lower_case(text)).file().map([](Terms terms) {
    return std::make_shared<const Formula>(Formula{std::move(terms)});
  });
}

std::string Formula::save(const std::vector<std::string>& comments) const {
  std::string file;
  for (const std::string& comment : comments) file += fmt::format("# {}\n", printable(comment));
  return fmt::format("{}version = {}\nscore = {}\n", file, version, text());
}

std::string Formula::text() const { return spelled(terms, 0); }

}  // namespace wattle::models
