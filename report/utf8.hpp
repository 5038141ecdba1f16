#pragma once

// Characters of valid UTF-8, such as `printable` gives.

#include <algorithm>
#include <string_view>

#include "core/utf8.hpp"

namespace wattle::report {

constexpr std::size_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

constexpr std::string_view first_characters(std::string_view text, std::size_t count) {
  for (std::size_t at = 0; at < text.size(); ++at)
    if (starts_character(text[at]) && count-- == 0) return text.substr(0, at);
  return text;
}

}  // namespace wattle::report
