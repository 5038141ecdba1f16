#include "platform/grid/rate_unit.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/text.hpp"

namespace wattle::platform {
namespace {

struct Unit {
  std::string_view spellings;
  std::string_view name;
  double size = 1;
};

constexpr std::array energies{Unit{"mwh", "MWh", 1000}, Unit{"kwh", "kWh", 1}};
// A "ton" may be any of three weights.
constexpr std::array masses{Unit{"g gram grams", "g", 1}, Unit{"kg kilograms", "kg", 1000},
                            Unit{"lb lbs pounds", "lbs", 453.59237}, Unit{"t tonne tonnes", "t", 1e6}};
constexpr std::array hundredths{Unit{"c ct cent cents ¢ öre øre rp", "cents", 0.01},
                                Unit{"p pence", "p", 0.01}};
constexpr std::array currencies{Unit{"usd", "USD"}, Unit{"eur euro euros", "EUR"},
                                Unit{"gbp", "GBP"}, Unit{"aud", "AUD"},
                                Unit{"cad", "CAD"}, Unit{"nzd", "NZD"},
                                Unit{"chf", "CHF"}, Unit{"dkk", "DKK"},
                                Unit{"nok", "NOK"}, Unit{"sek", "SEK"},
                                Unit{"pln", "PLN"}, Unit{"czk", "CZK"},
                                Unit{"jpy", "JPY"}, Unit{"cny", "CNY"},
                                Unit{"inr", "INR"}, Unit{"$", "$"},
                                Unit{"€", "€"},     Unit{"£", "£"}};

bool has_any(std::string_view title, std::string_view parts) {
  std::string lower = lower_case(title);
  // Tools that part words at capitals make "K Wh" of a unit.
  if (const std::size_t blank = lower.find(" wh"); blank != lower.npos) lower.erase(blank, 1);
  return std::ranges::any_of(split(parts, ' '), [&](auto part) { return lower.find(part) != lower.npos; });
}

const Unit* find_unit(std::span<const Unit> units, std::string_view title) {
  // "gCO2eq" is grams, and the case of a unit's letters parts no words.
  std::string plain = lower_case(title);
  for (const std::string_view gas : {"co2eq", "co2e", "co2", "co₂eq", "co₂e", "co₂"})
    for (std::size_t at = 0; (at = plain.find(gas)) != plain.npos;) std::fill_n(&plain[at], gas.size(), ' ');
  for (const std::vector<std::string>& words : {words_of_title(plain), words_of_title(title)}) {
    for (const Unit& unit : units)
      for (const std::string_view spelling : split(unit.spellings, ' '))
        if (is_among(spelling, words)) return &unit;
  }
  return nullptr;
}

const Unit* energy_in(std::string_view title) {
  const auto* found =
      std::ranges::find_if(energies, [&](const Unit& each) { return has_any(title, each.spellings); });
  return found == energies.end() ? nullptr : found;
}

/// "Zone C (USD/MWh)" is not in cents: a hundredth stands right before the energy.
const Unit* hundredth_in(std::string_view title, const Unit& energy) {
  std::vector<std::string> words = words_of_title(lower_case(title));
  std::erase(words, "per");
  const auto per = std::ranges::find(words, energy.spellings);
  if (per != words.begin() && per != words.end())
    if (const Unit* unit = find_unit(hundredths, per[-1])) return unit;
  if (has_any(title, "pence")) return &hundredths.back();
  return has_any(title, "cents eurocent") ? &hundredths.front() : nullptr;
}

}  // namespace

std::vector<std::string> words_of_title(std::string_view title) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char next : title) {
    const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
    const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    const auto is_letter = [&](char letter) {
      return is_small(letter) || is_capital(letter) || letter == '$' || (letter & 0x80) != 0;
    };
    if (is_letter(next)) {
      if (!is_letter(before) || (is_small(before) && is_capital(next)) || next == '$') words.emplace_back();
      words.back() += lower_case({&next, 1});
    }
    before = next;
  }
  return words;
}

bool names_energy(std::string_view title) {
  const std::vector<std::string> words = words_of_title(lower_case(title));
  return has_any(title, "kwh mwh gwh") || is_among("wh", words) || is_among("mj", words) ||
         is_among("gj", words);
}

std::optional<RateUnit> unit_in(std::string_view title, RateKind kind) {
  const Unit* energy = energy_in(title);
  if (energy == nullptr) return std::nullopt;
  const auto per_energy = [&](const Unit& unit, std::string_view currency) {
    return RateUnit{unit.size / energy->size, std::string(currency),
                    std::string(unit.name).append("/").append(energy->name)};
  };
  if (kind == RateKind::carbon) {
    const Unit* mass = find_unit(masses, title);
    return mass != nullptr ? std::optional(per_energy(*mass, "")) : std::nullopt;
  }
  const Unit* currency = find_unit(currencies, title);
  const std::string_view sign = currency != nullptr ? currency->name : "";
  if (const Unit* hundredth = hundredth_in(title, *energy))
    return per_energy(*hundredth, hundredth->name == "p" ? "GBP" : sign);
  return per_energy(currency != nullptr ? *currency : Unit{.name = "money"}, sign);
}

std::optional<RateKind> kind_of_title(std::string_view title) {
  if (has_any(title, "carbon co2 co₂ intensity emission") || unit_in(title, RateKind::carbon))
    return RateKind::carbon;
  const auto unit = unit_in(title, RateKind::price);
  const std::vector<std::string> words = words_of_title(title);
  if (has_any(title, "price cost tariff") || is_among("rate", words) || is_among("lmp", words) ||
      (unit && !unit->name.starts_with("money")))
    return RateKind::price;
  return std::nullopt;
}

}  // namespace wattle::platform
