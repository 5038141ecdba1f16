#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "coordinator/logic/network_links.hpp"
#include "coordinator/logic/power/hours.hpp"
#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::coordinator {

/// What `wattle policy set` changes. settings.cpp says what each one means.
struct Settings {
  std::string placement = "planner";
  std::string scaling = "per-host";
  std::string migration = "planner";
  std::string idle = "break-even";
  Duration slot = 30s;
  bool advises = false;
  bool panic = false;  ///< It has commands of its own, and no key.

  /// Whether the operator has named that policy. Until then, a key that only another reads selects that one.
  bool placement_named = false;
  bool migration_named = false;
  bool idle_named = false;

  bool learns = true;
  std::uint32_t slack_percent = 100;
  Duration max_wait = 2min;
  std::string follows = "auto";
  /// The share of its tasks' requests that a host may be unable to deliver: the limit on SLAV.
  std::uint32_t overcommit_percent = 0;
  std::vector<NetworkLink> links;

  Duration half_life = 24h;
  Duration patience = 30min;

  /// How far `elastic` fills cores past θ, for a unit that has waited its slot and finds no host to wake.
  std::uint32_t last_resort_percent = 100;
  bool hurries = true;  ///< For deadlines, as in placement/haste.hpp. Only a reproduction turns it off.

  /// Shares of a host's cores that are requested, in percent. Past 100 no host is ever overloaded.
  std::uint32_t overload_percent = 101;
  std::uint32_t underload_percent = 30;
  std::uint32_t max_moves_per_day = 12;
  Duration move_timeout = 30min;

  Duration heartbeat = 5s;  ///< A simulation with no faults sets zero: then no host is ever silent.
  Duration silent_after = 30s;
  Duration lost_after = 10min;
  std::uint32_t max_failures = 5;

  Duration idle_time = 5min;
  Duration min_on = 10min;
  Duration min_off = 1min;
  std::uint32_t max_cycles_per_day = 12;
  std::optional<std::uint32_t> max_booting;  ///< Absent follows the size of the cluster.
  Duration boot_timeout = 10min;
  Duration shutdown_timeout = 10min;
  Duration wol_settle = 2min;
  std::uint32_t spare_hosts = 0;
  Hours off_hours;
  std::optional<Watts> power_cap;
  Duration max_reservation = 12h;

  /// A fixed few would take hours to wake a large cluster.
  [[nodiscard]] std::size_t most_booting(std::size_t hosts) const {
    return max_booting ? *max_booting : std::max<std::size_t>(8, hosts / 5);
  }
  [[nodiscard]] bool learns_online() const { return learns && uses_odts(); }
  [[nodiscard]] bool uses_odts() const { return placement == "odts" || migration == "odts"; }
  /// What may be promised on top of a host's cores. The planner goes by run times, and so promises nothing.
  [[nodiscard]] Cores overcommit_of(Cores cores) const {
    return placement == "planner" ? Cores{}
                                  : Cores{cores.value * overcommit_percent / (100 - overcommit_percent)};
  }
  /// One lost heartbeat is never silence, whatever `silent_after` says.
  [[nodiscard]] Duration silence() const { return std::max(silent_after, 3 * heartbeat); }
};

struct SettingKey {
  std::string_view name;
  std::string_view help;
  std::string (*get)(const Settings&);
  Result<> (*set)(Settings&, std::string_view text);
};

std::span<const SettingKey> setting_keys();

/// Sets one by its name, and returns the value as it will be shown.
Result<std::string> apply_setting(Settings& settings, std::string_view name, std::string_view text);

}  // namespace wattle::coordinator
