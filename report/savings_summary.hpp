#pragma once

// The words at the top of the savings page.

#include <string>
#include <vector>

#include "report/numbers.hpp"
#include "report/savings_page.hpp"

namespace wattle::report {

enum class Verdict { no_baseline, saves, same, costs };

struct Summary {
  Verdict verdict = Verdict::no_baseline;
  // The opening sentence, in three pieces, of which the middle one is stressed.
  std::string before;
  std::string finding;
  std::string after;
  std::vector<std::string> details;  ///< The sentences that follow it.

  [[nodiscard]] std::string sentence() const { return before + finding + after; }
};

Summary summarise(const SavingsPage& page);

/// The one unit of all the page's energy figures.
Scale energy_scale(const SavingsPage& page);

/// A policy's name, as a sentence uses it.
std::string quoted_name(const PolicyOutcome& policy);

}  // namespace wattle::report
