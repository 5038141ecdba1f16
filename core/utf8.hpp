#pragma once

#include <cstddef>
#include <string_view>

namespace wattle {

struct Utf8Character {
  char32_t code = 0;
  std::size_t length = 0;  ///< In bytes. Zero if the text is empty or does not start with UTF-8.
};

/// Overlong forms, surrogates and codes past U+10FFFF are not UTF-8.
Utf8Character first_character(std::string_view text);
bool is_utf8(std::string_view text);

/// Whether a character of valid UTF-8 starts at this byte, so that the text may be cut before it.
constexpr bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

}  // namespace wattle
