#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wattle::platform {

enum class Base64 { standard, url, url_unpadded };

std::string to_base64(std::string_view bytes, Base64 alphabet = Base64::standard);
/// Nothing if the text is damaged. Mail and terminals break long lines, so white space is skipped.
std::optional<std::string> from_base64(std::string_view text, Base64 alphabet = Base64::standard);

}  // namespace wattle::platform
