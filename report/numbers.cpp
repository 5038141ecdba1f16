#include "report/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace wattle::report {
namespace {

constexpr std::string_view minus = "\u2212";

struct UnitFrom {
  double least;
  double size;
  std::string_view symbol;
};

Scale scale_for(double largest, std::initializer_list<UnitFrom> ascending) {
  UnitFrom unit = *ascending.begin();
  for (const UnitFrom& next : ascending)
    if (std::abs(largest) >= next.least) unit = next;
  return {unit.size, unit.symbol, decimals_for(largest / unit.size)};
}

}  // namespace

std::string grouped(double value, int decimals) {
  if (!std::isfinite(value)) return "n/a";
  std::string text = fmt::format("{:.{}f}", std::abs(value), decimals);
  const bool shows_zero = text.find_first_not_of("0.") == std::string::npos;
  for (std::size_t end = std::min(text.find('.'), text.size()); end > 3; end -= 3)
    text.insert(end - 3, 1, ',');
  return value < 0 && !shows_zero ? std::string(minus) + text : text;
}

int decimals_for(double value) {
  const double size = std::abs(value);
  if (size == 0 || size >= 99.95) return 0;
  if (size >= 9.995) return 1;
  return size >= 0.1 ? 2 : 3;
}

std::string percent(double share) {
  const double size = std::abs(share) * 100;
  if (size == 0) return "0%";
  if (share > 0 && size < 0.05) return "<0.1%";
  // Neither none nor all may appear by rounding.
  if (size >= 99.95 && size < 100 && share > 0) return ">99.9%";
  const bool whole = size >= 9.95 && (size < 99.5 || size >= 100);
  return grouped(share * 100, whole ? 0 : 1) + "%";
}

std::string counted(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", grouped(static_cast<double>(count)), thing, count == 1 ? "" : "s");
}

std::string money(double amount, std::string_view currency, int decimals) {
  const bool is_code = currency.size() > 1 && currency.back() >= 'A' && currency.back() <= 'z';
  const bool has_minus = grouped(amount, decimals).starts_with(minus);
  return fmt::format("{}{}{}{}", has_minus ? minus : "", currency, is_code ? unit_space : "",
                     grouped(std::abs(amount), decimals));
}

Scale Scale::of(Watts largest) {
  return scale_for(largest.value, {{0, 1, "W"}, {1e3, 1e3, "kW"}, {1e6, 1e6, "MW"}});
}

// People pay by the kWh, so that unit is kept up to five digits.
Scale Scale::of(Joules largest) {
  return scale_for(
      largest.value,
      {{0, 3.6e3, "Wh"}, {3.6e6, 3.6e6, "kWh"}, {3.6e11, 3.6e9, "MWh"}, {3.6e14, 3.6e12, "GWh"}});
}

Scale Scale::of(Duration largest) {
  Scale scale = scale_for(to_seconds(largest),
                          {{0, 1, "s"}, {120, 60, "min"}, {7200, 3600, "h"}, {172'800, 86'400, "d"}});
  scale.decimals = std::max(0, scale.decimals - 1);
  return scale;
}

Scale Scale::of_grams(double largest) {
  return scale_for(largest, {{0, 1, "g"}, {1e3, 1e3, "kg"}, {1e7, 1e6, "t"}});
}

std::string Scale::text(double value) const {
  return fmt::format("{}{}{}", number(value), unit_space, symbol);
}

std::string figure(Watts power) { return Scale::of(power).text(power.value); }
std::string figure(Joules energy) { return Scale::of(energy).text(energy.value); }
std::string figure(Duration span) { return Scale::of(span).text(to_seconds(span)); }

}  // namespace wattle::report
