#pragma once

#include "core/units.hpp"

namespace wattle {

/// What a task asks for, or what a host has.
struct Resources {
  Cores cores;
  Bytes memory;
  BitsPerSecond bandwidth;

  friend constexpr bool operator==(const Resources&, const Resources&) = default;
  friend constexpr Resources operator+(const Resources& a, const Resources& b) {
    return {a.cores + b.cores, a.memory + b.memory, a.bandwidth + b.bandwidth};
  }
  friend constexpr Resources operator-(const Resources& a, const Resources& b) {
    return {a.cores - b.cores, a.memory - b.memory, a.bandwidth - b.bandwidth};
  }
  constexpr Resources& operator+=(const Resources& other) { return *this = *this + other; }
  constexpr Resources& operator-=(const Resources& other) { return *this = *this - other; }

  [[nodiscard]] constexpr bool fits_in(const Resources& room) const {
    return cores <= room.cores && memory <= room.memory && bandwidth <= room.bandwidth;
  }
};

}  // namespace wattle
