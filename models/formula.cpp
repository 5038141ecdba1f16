#include "models/formula.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <optional>

namespace wattle::models {
namespace {

using Operand = std::span<const Term>;

struct ProtectedDivision {
  [[gnu::always_inline]] float operator()(float a, float b) const { return b == 0 ? 1 : a / b; }
};

// A block's results are stored together, so `out` may be an operand and the loop is still vectorised.
template <class Operation>
[[gnu::always_inline]] inline void each(const float* a, const float* b, float* out, std::size_t count) {
  for (std::size_t start = 0; start < count; start += Formula::lanes) {
    float block[Formula::lanes];
    for (std::size_t i = 0; i < Formula::lanes; ++i) block[i] = Operation{}(a[start + i], b[start + i]);
    std::memcpy(out + start, block, sizeof block);
  }
}

[[gnu::always_inline]] inline void operate(Term::Kind kind, const float* a, const float* b, float* out,
                                           std::size_t count) {
  switch (kind) {
    case Term::add: return each<std::plus<>>(a, b, out, count);
    case Term::subtract: return each<std::minus<>>(a, b, out, count);
    case Term::multiply: return each<std::multiplies<>>(a, b, out, count);
    default: return each<ProtectedDivision>(a, b, out, count);
  }
}

using Operate = void (*)(Term::Kind, const float*, const float*, float*, std::size_t);

void operate_plainly(Term::Kind kind, const float* a, const float* b, float* out, std::size_t count) {
  operate(kind, a, b, out, count);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void operate_with_avx2(Term::Kind kind, const float* a, const float* b, float* out,
                                               std::size_t count) {
  operate(kind, a, b, out, count);
}
[[gnu::target("avx512f")]] void operate_with_avx512(Term::Kind kind, const float* a, const float* b,
                                                    float* out, std::size_t count) {
  operate(kind, a, b, out, count);
}
#endif

Operate widest_operate() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return operate_with_avx512;
  if (__builtin_cpu_supports("avx2")) return operate_with_avx2;
#endif
  return operate_plainly;
}

Terms copy_of(Operand terms) { return {terms.begin(), terms.end()}; }
Terms constant(float value) { return {{Term::number, value}}; }
bool is(Operand terms, float value) { return terms[0].kind == Term::number && terms[0].value == value; }
bool same(Operand a, Operand b) { return std::ranges::equal(a, b); }

std::pair<Operand, Operand> operands_of(Operand terms) {
  const Operand left = first_operand(terms.subspan(1));
  return {left, terms.subspan(1 + left.size())};
}

Terms joined(Term::Kind kind, Operand a, Operand b) {
  Terms terms{{kind}};
  terms.insert(terms.end(), a.begin(), a.end());
  terms.insert(terms.end(), b.begin(), b.end());
  return terms;
}

std::optional<Terms> folded(Term::Kind kind, Operand a, Operand b) {
  if (a[0].kind != Term::number || b[0].kind != Term::number) return std::nullopt;
  std::array<float, Formula::lanes> left{a[0].value};
  const std::array<float, Formula::lanes> right{b[0].value};
  operate_plainly(kind, left.data(), right.data(), left.data(), left.size());
  return std::isfinite(left[0]) ? std::optional(constant(left[0])) : std::nullopt;
}

std::optional<Terms> shorter_sum(Operand a, Operand b) {
  for (const auto& [one, other] : {std::pair(a, b), {b, a}}) {
    if (is(one, 0)) return copy_of(other);
    if (one[0].kind != Term::subtract) continue;
    if (const auto [from, taken] = operands_of(one); same(taken, other)) return copy_of(from);
  }
  return std::nullopt;
}

std::optional<Terms> shorter_difference(Operand a, Operand b) {
  if (is(b, 0)) return copy_of(a);
  if (same(a, b)) return constant(0);
  if (a[0].kind == Term::add) {
    const auto [left, right] = operands_of(a);
    if (same(left, b)) return copy_of(right);
    if (same(right, b)) return copy_of(left);
  }
  if (b[0].kind == Term::subtract) {
    if (const auto [from, taken] = operands_of(b); same(from, a)) return copy_of(taken);
  }
  return std::nullopt;
}

std::optional<Terms> shorter(Term::Kind kind, Operand a, Operand b) {
  if (auto number = folded(kind, a, b)) return number;
  if (kind == Term::add) return shorter_sum(a, b);
  if (kind == Term::subtract) return shorter_difference(a, b);
  if (is(b, 1)) return copy_of(a);
  if (kind == Term::divide) return is(b, 0) || same(a, b) ? std::optional(constant(1)) : std::nullopt;
  if (is(a, 1)) return copy_of(b);
  return is(a, 0) || is(b, 0) ? std::optional(constant(0)) : std::nullopt;
}

Terms simplify(Operand terms) {
  if (!terms[0].is_operator()) return {terms[0]};
  const Term::Kind kind = terms[0].kind;
  const auto [left, right] = operands_of(terms);
  Terms a = simplify(left);
  Terms b = simplify(right);
  // One order for what commutes, so that equal things are spelled alike.
  if ((kind == Term::add || kind == Term::multiply) && b < a) std::swap(a, b);
  if (auto found = shorter(kind, a, b)) return std::move(*found);
  return joined(kind, a, b);
}

}  // namespace

std::span<const Term> first_operand(std::span<const Term> terms) {
  std::size_t length = 0;
  for (int wanted = 1; wanted > 0; ++length) wanted += terms[length].is_operator() ? 1 : -1;
  return terms.first(length);
}

Formula Formula::simplified() const { return {simplify(terms)}; }

const float* Formula::evaluate(const Leaves& leaves, std::size_t count, std::vector<float>& scratch) const {
  static const Operate widest = widest_operate();
  std::array<const float*, most_terms / 2 + 1> stack;
  if (const std::size_t most = (terms.size() / 2 + 1) * count; scratch.size() < most) scratch.resize(most);
  std::size_t height = 0;
  for (std::size_t left = terms.size(); left > 0; --left) {
    const Term& term = terms[left - 1];
    if (term.is_operator()) {
      float* out = scratch.data() + (--height - 1) * count;
      widest(term.kind, stack[height], stack[height - 1], out, count);
      stack[height - 1] = out;
    } else if (term.kind == Term::number) {
      float* out = scratch.data() + height * count;
      std::fill_n(out, count, term.value);
      stack[height++] = out;
    } else {
      stack[height++] = leaves[term.kind - Term::operators];
    }
  }
  return stack[0];
}

}  // namespace wattle::models
