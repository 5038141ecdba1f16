#pragma once

#include <chrono>
#include <cmath>
#include <compare>
#include <cstdint>
#include <type_traits>

namespace wattle {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
/// Unix time in the daemons, and time since the start in a simulation.
using Time = std::chrono::sys_time<Duration>;
inline constexpr Time never = Time::max();
/// As a wake-up time: before any `now`.
inline constexpr Time at_once{};

constexpr double to_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }
inline Duration from_seconds(double seconds) { return Duration{std::llround(seconds * 1e6)}; }

/// A number with a unit. Quantities of different units do not mix.
template <class Tag, class Rep>
struct Quantity {
  Rep value{};

  friend constexpr auto operator<=>(Quantity, Quantity) = default;
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.value + b.value}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.value - b.value}; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }

  friend constexpr double operator/(Quantity a, Quantity b) {
    return static_cast<double>(a.value) / static_cast<double>(b.value);
  }
  friend constexpr Quantity operator*(Quantity a, double factor) {
    const double product = static_cast<double>(a.value) * factor;
    if constexpr (std::is_integral_v<Rep>) return {static_cast<Rep>(product + (product < 0 ? -0.5 : 0.5))};
    return {static_cast<Rep>(product)};
  }
};

using Watts = Quantity<struct WattsTag, double>;
using Joules = Quantity<struct JoulesTag, double>;
using CoreSeconds = Quantity<struct CoreSecondsTag, double>;
// What is reserved and released is counted in integers, so that sums never drift.
using Bytes = Quantity<struct BytesTag, std::int64_t>;
using BitsPerSecond = Quantity<struct BitsPerSecondTag, std::int64_t>;
/// `value` counts thousandths of a core: make one with `to_cores` or `_cores`.
using Cores = Quantity<struct CoresTag, std::int64_t>;

inline constexpr Cores one_core{1000};
/// systemd stores a CPU limit in whole percent, and the kernel takes no quota below 1 ms in 100.
inline constexpr Cores core_step{10};

constexpr Cores to_cores(double count) { return one_core * count; }
constexpr double core_count(Cores cores) { return cores / one_core; }

constexpr Cores operator""_cores(long double count) { return to_cores(static_cast<double>(count)); }
constexpr Cores operator""_cores(unsigned long long count) { return to_cores(static_cast<double>(count)); }
constexpr Bytes operator""_KiB(unsigned long long count) { return {static_cast<std::int64_t>(count << 10)}; }
constexpr Bytes operator""_MiB(unsigned long long count) { return {static_cast<std::int64_t>(count << 20)}; }
constexpr Bytes operator""_GiB(unsigned long long count) { return {static_cast<std::int64_t>(count << 30)}; }

constexpr Joules operator*(Watts power, Duration span) { return {power.value * to_seconds(span)}; }
constexpr Watts operator/(Joules energy, Duration span) { return {energy.value / to_seconds(span)}; }
constexpr CoreSeconds operator*(Cores cores, Duration span) { return {core_count(cores) * to_seconds(span)}; }
constexpr Cores operator/(CoreSeconds work, Duration span) { return to_cores(work.value / to_seconds(span)); }

inline constexpr Joules kilowatt_hour{3.6e6};

}  // namespace wattle
