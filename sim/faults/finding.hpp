#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/units.hpp"

namespace wattle::faults {

/// What is checked. Programs match on these names.
namespace promise {
inline constexpr std::string_view nothing_lost = "no accepted job is lost";
inline constexpr std::string_view runs_once = "no task runs twice without consent";
inline constexpr std::string_view stays_on = "no host goes off under work";
inline constexpr std::string_view limits_hold = "no limit is below its request or left behind";
inline constexpr std::string_view energy_adds_up = "energy adds up";
inline constexpr std::string_view finishes = "once the faults stop, everything finishes";
inline constexpr std::string_view no_crash = "no daemon fails by itself";
}  // namespace promise

struct Finding {
  std::string_view broken;
  std::string detail;
  Duration after{};
};

struct Verdict {
  std::optional<Finding> finding;
  std::uint64_t steps = 0;
  std::uint64_t jobs = 0;
  std::uint64_t moves = 0;
  std::uint64_t shutdowns = 0;
  std::map<std::string_view, std::uint64_t> faults;  ///< How often each kind was dealt.
};

/// Hears of each fault, start and event as it happens.
using Narrator = std::function<void(Duration after, std::string_view line)>;

/// The same seed gives the same verdict.
Verdict run_trial(std::uint64_t seed, const Narrator& narrate = {});

}  // namespace wattle::faults
