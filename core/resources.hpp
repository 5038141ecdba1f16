#pragma once

#include "core/units.hpp"

namespace wattle {

inline constexpr std::int32_t most_gpus = 1024;  ///< Of one task, or one host.

/// What a task asks for, or what a host has.
struct Resources {
  Cores cores;
  Bytes memory;
  BitsPerSecond bandwidth;
  std::int32_t gpus = 0;  ///< Whole devices.

  friend constexpr bool operator==(const Resources&, const Resources&) = default;
  friend constexpr Resources operator+(const Resources& a, const Resources& b) {
    return {a.cores + b.cores, a.memory + b.memory, a.bandwidth + b.bandwidth, a.gpus + b.gpus};
  }
  friend constexpr Resources operator-(const Resources& a, const Resources& b) {
    return {a.cores - b.cores, a.memory - b.memory, a.bandwidth - b.bandwidth, a.gpus - b.gpus};
  }
  constexpr Resources& operator+=(const Resources& other) { return *this = *this + other; }
  constexpr Resources& operator-=(const Resources& other) { return *this = *this - other; }

  [[nodiscard]] constexpr bool fits_in(const Resources& room) const {
    return cores <= room.cores && memory <= room.memory && bandwidth <= room.bandwidth && gpus <= room.gpus;
  }
};

}  // namespace wattle
