#pragma once

// What the title of a column says of its figures.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattle::platform {

enum class RateKind { price, carbon };

struct RateUnit {
  double factor = 1;  ///< Makes a figure money for a kWh, or grams for a kWh.
  std::string currency;
  std::string name;  ///< "USD/MWh"
};

/// From a title such as "dam_usd_per_mwh" or "Intensity (gCO2eq/kWh)".
std::optional<RateUnit> unit_in(std::string_view title, RateKind kind);
/// Whether the title names a unit of energy, be the rest of its unit understood or not.
bool names_energy(std::string_view title);
/// Nothing if the title is of neither kind.
std::optional<RateKind> kind_of_title(std::string_view title);

/// In lower case. Digits, marks and a capital after a small letter part them.
std::vector<std::string> words_of_title(std::string_view title);

}  // namespace wattle::platform
