#pragma once

// A question to the stored history of one host or of a cluster, and its answer.

#include <optional>
#include <string>
#include <vector>

#include "core/energy.hpp"
#include "core/job.hpp"
#include "core/tariff.hpp"

namespace wattle {

/// `project` is Compose's. `group` is the user's primary Unix group.
enum class Grouping { host, job, user, group, label, container, image, project };

struct HistoryQuery {
  Time from;
  Time to;
  Duration step = 1h;  ///< The least length of the timeline's steps.
  Grouping by = Grouping::container;
  std::string label;               ///< Its name, for `Grouping::label`.
  std::vector<std::string> hosts;  ///< Empty is all.
  /// A host could have been off once nothing had kept it on for this long.
  Duration idle_after = 5min;
  std::uint32_t most_rows = 10'000;  ///< The smallest beyond these are added to the `rest`.
  /// The series that each `Worth` in the answer goes by: empty, or as `Tariff::steps_between` gives it.
  std::vector<Tariff::Step> price;
  std::vector<Tariff::Step> carbon;
};

/// Of the energy of one scope.
struct ScopeWorth {
  EnergyScope scope = EnergyScope::host;
  Worth containers;
  Worth system;
  Worth idle;

  [[nodiscard]] Worth total() const { return containers + system + idle; }
};

/// Energy above idle that was booked to one key, on hosts of one scope.
struct HistoryRow {
  /// `unkeyed` are the containers that have no such key. `login` is a user's systemd slice, and is part of
  /// its host's `system`; the others add up to the hosts' `containers`. `rest` has no key either: it is the
  /// sum of containers too small and too many for their keys to be kept.
  enum class Kind { keyed, unkeyed, login, rest };

  Kind kind = Kind::keyed;
  std::string key;
  EnergyScope scope = EnergyScope::host;
  CoreSeconds cpu;
  Joules energy;
  Joules measured;  ///< The part of `energy` that comes from a sensor, and not from a model.
  Worth worth;
};

/// One thing that kept a host on.
struct KeptOn {
  enum class Kind { job, container, login, system };

  Kind kind = Kind::container;
  std::string name;
  Duration time{};
  Duration alone{};  ///< Of `time`, when nothing else did.
};

struct HostHistory {
  std::string name;
  std::string state;         ///< Now, as `wattle hosts` shows it; empty outside a cluster.
  Duration known{};          ///< The part of the period since the host's first record, and until its removal.
  Duration observed{};       ///< Of that, when its agent ran.
  Duration off{};            ///< Of that, when it was verified to be off.
  Duration off_by_wattle{};  ///< Of `off`, what the automation caused.
  std::uint32_t boots = 0;   ///< That wattle caused.
  std::vector<HostEnergy> energy;  ///< One sum for each source and scope.
  CoreSeconds busy;

  Duration could_be_off{};      ///< Of `observed`.
  std::uint32_t lulls = 0;      ///< The stretches that make up `could_be_off`. Each would have cost a boot.
  std::vector<KeptOn> kept_on;  ///< The longest first.

  std::vector<ScopeWorth> worth;
  Worth watt_off_by_wattle;  ///< Of one watt all through that time; likewise the next.
  Worth watt_could_be_off;
};

struct HistoryStep {
  Time start;
  Duration length{};
  std::vector<HostEnergy> energy;  ///< Over all hosts, one sum for each source and scope.
  Duration observed{};             ///< Like the next two, summed over the hosts.
  Duration off{};
  Duration could_be_off{};
  std::vector<ScopeWorth> worth;
};

struct HistoryAnswer {
  /// The period that it covers. Old history is kept in longer steps, so this may be wider than was asked.
  Time from;
  Time to;
  std::vector<HostHistory> hosts;
  std::vector<HistoryRow> rows;  ///< The largest first.
  std::vector<HistoryStep> timeline;
  bool has_worth = false;  ///< It was asked with a series, and of a history that knows of those.
};

}  // namespace wattle
