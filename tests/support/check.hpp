#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <ostream>
#include <string_view>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle {

template <class Tag, class Rep>
std::ostream& operator<<(std::ostream& out, Quantity<Tag, Rep> quantity) {
  return out << quantity.value;
}

namespace test {

std::filesystem::path source_dir();
std::filesystem::path build_dir();

/// Says why a test cannot run here, in a line that scripts/test repeats at the end. Return after it.
void skip_aloud(std::string_view why);

/// The value of a result that the test cannot go on without.
template <class T>
T must(Result<T> result) {
  if (!result) FAIL(describe(result.error()));
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace test
}  // namespace wattle
