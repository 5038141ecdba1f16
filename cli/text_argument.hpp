#pragma once

#include <string>

#include "core/error.hpp"

namespace wattle::cli {

struct NamedText {
  std::string name;  ///< For messages.
  std::string text;
};

/// The file that an argument names or, for "-", standard input.
Result<NamedText> read_text_argument(const std::string& file);

}  // namespace wattle::cli
