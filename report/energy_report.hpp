#pragma once

// Stored history as accounts: who used the energy, what it cost, and what switching hosts off is worth.
// docs/report.md gives the method. Every format prints these figures and works out none of its own.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/energy_history.hpp"
#include "core/rate.hpp"

namespace wattle::report {

constexpr double in_kwh(Joules energy) { return energy / kilowatt_hour; }
constexpr double in_hours(Duration span) { return to_seconds(span) / 3600; }

/// What only the operator can know. An empty text was not stated.
struct Rates {
  std::optional<double> price;  ///< Of a kWh.
  std::string currency;
  std::optional<double> carbon;  ///< Grams of CO2e for a kWh.
  std::string carbon_origin;
  std::optional<std::uint32_t> carbon_year;
  std::string carbon_method;
  std::optional<double> pue;
  std::optional<Watts> standby;
  Duration boot_time = 3min;
  std::optional<RateSeries> price_series;  ///< In place of `price`; likewise the next.
  std::optional<RateSeries> carbon_series;

  [[nodiscard]] bool has_price() const { return price || price_series; }
  [[nodiscard]] bool has_carbon() const { return carbon || carbon_series; }
  [[nodiscard]] Tariffs tariffs() const;
  /// A flat rate goes by the energy, and a series by its `worth`.
  [[nodiscard]] std::optional<double> cost_of(Joules energy, const Worth& worth) const;
  [[nodiscard]] std::optional<double> grams_of(Joules energy, const Worth& worth) const;
};

// The simulator assumes the same of a server that it knows nothing about.
inline constexpr Watts usual_standby{8};
inline constexpr double most_standby_of_idle = 0.75;
inline constexpr double boot_power_of_idle = 1.5;

struct Parts {
  Joules containers;
  Joules system;
  Joules idle;

  [[nodiscard]] Joules total() const { return containers + system + idle; }
  Parts& operator+=(const Parts& other);
};

/// Host time, by what is known of its energy.
struct Coverage {
  Duration measured{};
  Duration modelled{};
  Duration unknown{};
  Duration off{};

  /// Time off needs no sensor, so shares are of the rest. There is none if nothing else is left.
  [[nodiscard]] std::optional<double> share(Duration Coverage::*part) const;
  Coverage& operator+=(const Coverage& other);
};

struct Line {
  /// `unlisted` is containers' energy whose keys the history has not kept. `system` leaves out the `login`s.
  enum class Kind { keyed, unkeyed, unlisted, login, system, idle };

  Kind kind = Kind::keyed;
  std::string key;
  Parts parts;
  Joules measured;  ///< The part of its energy that comes from a sensor.
  Worth worth;
  std::optional<CoreSeconds> cpu;
  // A host's own. Other lines have their ledger's.
  std::vector<EnergySource> sources;
  Coverage time;

  [[nodiscard]] Joules energy() const { return parts.total(); }
  [[nodiscard]] std::optional<double> measured_share() const;
  void absorb(const Line& other);
};

/// All energy of one scope. Its lines do not overlap, and add up to `total`.
struct Ledger {
  EnergyScope scope = EnergyScope::host;
  std::vector<Line> lines;
  Line total;
  std::size_t hosts = 0;
};

/// Time off, against the same host left on and idle.
struct Estimate {
  Joules idle;
  Joules standby;
  Joules boots;
  Worth worth;  ///< Of the net energy, at the rates of the time off.

  [[nodiscard]] Joules net() const { return idle - standby - boots; }
};

/// What a host's time off is valued by.
struct Baseline {
  EnergyScope scope = EnergyScope::host;
  Watts idle;
  Watts standby;
  bool modelled = false;
  bool earlier = false;  ///< It has no reading in the period, so this is from before.
};

struct HostAccount {
  HostHistory history;
  Coverage time;
  std::optional<Baseline> baseline;
  std::optional<Estimate> saved;       ///< None without a baseline; likewise the next.
  std::optional<Estimate> could_save;  ///< All zero where its boots would cost more than its lulls save.
  std::optional<KeptOn> culprit;       ///< Of all but jobs, what would free most time by going.

  /// At most: the waits before going off and the boots come off it.
  [[nodiscard]] std::optional<Joules> freed_without(const KeptOn& cause) const;
};

/// Over the hosts whose baseline has one scope.
struct SavingTotal {
  EnergyScope scope = EnergyScope::host;
  Duration off{};
  Duration could_be_off{};
  Estimate saved;
  Estimate could_save;
  bool saved_modelled = false;
  bool could_save_modelled = false;
};

struct ReportRequest {
  HistoryQuery query;
  Rates rates;
  bool share_overhead = false;
  bool cluster = false;
  std::string origin;  ///< The state folder or the socket.
};

struct EnergyReport {
  ReportRequest request;
  Time from;
  Time to;
  std::vector<Ledger> ledgers;  ///< Whole hosts first.
  std::vector<HostAccount> hosts;
  std::vector<SavingTotal> savings;
  std::vector<HistoryStep> timeline;
  Coverage time;

  /// The longest that any host is on record.
  [[nodiscard]] Duration on_record() const;
  /// For energy whose time the history does not know: spread evenly over the period.
  [[nodiscard]] Worth at_mean_rates(Joules energy) const;
};

/// `earlier` gives the idle power of hosts that were off all through the period.
EnergyReport make_report(ReportRequest request, HistoryAnswer answer,
                         std::span<const HostHistory> earlier = {});

/// Its energy of one scope, if it has any readings of that.
std::optional<Line> host_line(const HostHistory& host, EnergyScope scope);

std::string_view name_of(Line::Kind kind);
std::string_view name_of(KeptOn::Kind kind);
/// As `--by` spells it.
std::string grouping_of(const HistoryQuery& query);
inline constexpr std::array<std::string_view, 8> grouping_names{"host",  "job",       "user",  "group",
                                                                "label", "container", "image", "project"};

}  // namespace wattle::report
