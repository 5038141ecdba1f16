#pragma once

// The scoring rule of `evolved`: arithmetic on five amounts, each a share of the host.

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace wattle::models {

struct Term {
  /// Checkpoints store these by number. Division by zero gives 1.
  enum Kind : std::uint8_t {
    add,
    subtract,
    multiply,
    divide,
    cpu,
    memory,
    free_cpu,
    free_memory,
    balance,
    number
  };
  static constexpr std::size_t operators = cpu;
  static constexpr std::size_t leaves = number - cpu;

  Kind kind = number;
  float value = 0;  ///< Of a number.

  [[nodiscard]] bool is_operator() const { return kind < operators; }
  auto operator<=>(const Term&) const = default;
};

/// In prefix order.
using Terms = std::vector<Term>;

/// The terms of the operand that `terms` begins with.
std::span<const Term> first_operand(std::span<const Term> terms);

/// The smaller free share over the larger.
inline float balance_of(float free_cpu, float free_memory) {
  const float larger = std::max(free_cpu, free_memory);
  return larger > 0 ? std::min(free_cpu, free_memory) / larger : 1;
}

struct Formula {
  static constexpr int version = 1;
  static constexpr std::size_t most_terms = 255;
  static constexpr std::size_t most_bytes = 64 << 10;
  /// `evaluate` works on whole multiples of so many values.
  static constexpr std::size_t lanes = 16;
  /// For each leaf in the order of `Term::Kind`, its value for each host.
  using Leaves = std::array<const float*, Term::leaves>;

  Terms terms;

  /// The text of a rule's file, as docs/evolved.md describes it.
  static Result<std::shared_ptr<const Formula>> load(std::string_view text);
  /// Each of `comments` is a line.
  [[nodiscard]] std::string save(const std::vector<std::string>& comments) const;
  /// With no more brackets than it needs.
  [[nodiscard]] std::string text() const;

  /// Without the terms that cancel, and with constants folded.
  [[nodiscard]] Formula simplified() const;
  /// Returns `count` scores, which lie in `scratch` or in one of the leaves.
  const float* evaluate(const Leaves& leaves, std::size_t count, std::vector<float>& scratch) const;
};

}  // namespace wattle::models
