#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"

namespace wattle::cli {

struct Candidate {
  std::string word;
  std::string help;
};

struct Offer {
  enum class Kind { words, files, folders };

  Kind kind = Kind::words;
  std::vector<Candidate> candidates;
  std::string kept;  ///< The start of the value, which they follow: "none," in a list.
};

/// A value that is being typed.
struct Blank {
  const CommandOutline& command;
  const OptionOutline& option;
  std::string_view typed;
  const std::vector<std::string>& arguments;  ///< Those before it.
  const Globals& globals;
};

/// All that could stand there. It may ask the coordinator, briefly and without a word.
Offer offer_for(const Blank& blank);

}  // namespace wattle::cli
