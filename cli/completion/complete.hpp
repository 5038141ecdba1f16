#pragma once

#include <string>
#include <vector>

#include "core/help.hpp"

namespace wattle::cli {

/// What `wattle __complete WORD... TYPED` tells the scripts in packaging/completions. The first line is
/// "files", "folders" or "words", and each other is a word that begins with TYPED, perhaps with a tab and
/// help.
std::string complete(const CommandOutline& wattle, std::vector<std::string> words);

}  // namespace wattle::cli
