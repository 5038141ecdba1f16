#pragma once

// The kernel's counts, read so that a faulty driver's cannot make a sum or a difference overflow.

#include <algorithm>
#include <limits>

#include "agent/host/kernel_file.hpp"
#include "core/units.hpp"

namespace wattle::agent {

inline constexpr std::int64_t highest_count = std::numeric_limits<std::int64_t>::max();

/// Like `leading_number`, but nothing if that is negative or above `most`.
inline std::optional<std::int64_t> leading_count(std::string_view text, std::int64_t most = highest_count) {
  const auto number = leading_number(text);
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

/// Adds the count of bytes that the text starts with, if any.
inline void add_count(Bytes& sum, std::string_view text) {
  sum.value += std::min(leading_count(text).value_or(0), highest_count - sum.value);
}

}  // namespace wattle::agent
