#pragma once

#include "core/units.hpp"

namespace wattle {

/// What some energy came to, each part of it at the rate of its own time.
struct Charge {
  double amount = 0;  ///< In money, or in grams of CO2e.
  Joules uncovered;   ///< Used at times that have no rate, and so no part of `amount`.

  friend constexpr Charge operator+(Charge a, Charge b) {
    return {a.amount + b.amount, a.uncovered + b.uncovered};
  }
  friend constexpr Charge operator*(Charge a, double factor) {
    return {a.amount * factor, a.uncovered * factor};
  }
  bool operator==(const Charge&) const = default;
};

struct Worth {
  Charge price;
  Charge carbon;

  friend constexpr Worth operator+(const Worth& a, const Worth& b) {
    return {a.price + b.price, a.carbon + b.carbon};
  }
  friend constexpr Worth operator*(const Worth& a, double factor) {
    return {a.price * factor, a.carbon * factor};
  }
  constexpr Worth& operator+=(const Worth& other) { return *this = *this + other; }
  constexpr Worth& operator-=(const Worth& other) { return *this += other * -1; }
  bool operator==(const Worth&) const = default;
};

}  // namespace wattle
