#pragma once

// The unit of history: where one host's energy went in a minute, an hour or a day, and what kept it on.

#include <map>
#include <string>
#include <vector>

#include "core/energy_history.hpp"

namespace wattle::history {

inline constexpr Duration one_minute = 1min;
inline constexpr Duration one_hour = 1h;
inline constexpr Duration one_day = 24h;

inline constexpr std::size_t longest_key = 200;
inline constexpr std::size_t longest_holder_name = 64;

/// Minutes, hours and days begin on UTC's.
constexpr Time round_down(Time time, Duration length) { return time - time.time_since_epoch() % length; }

struct Amount {
  CoreSeconds cpu;
  Joules energy;
  Joules measured;
  Worth worth;  ///< Never stored: a question with a series works it out.

  Amount& operator+=(const Amount& other);
  /// By energy, and then by CPU time.
  [[nodiscard]] bool exceeds(const Amount& other) const;
  bool operator==(const Amount&) const = default;
};

/// Each grouping has a table of its own, so that a flood of names costs the users and images nothing.
struct TableId {
  Grouping by = Grouping::host;
  std::string label;
  EnergyScope scope = EnergyScope::host;
  bool logins = false;  ///< Of user slices, and not of containers.

  auto operator<=>(const TableId&) const = default;
};

/// Two tables have only a `rest`. That of `Grouping::host` is the sum of all containers. That of the label
/// without a name is the most that any one label has lost by being dropped whole.
struct Table {
  std::map<std::string, Amount> keyed;
  Amount rest;

  [[nodiscard]] Amount sum() const;
  Table& operator+=(const Table& other);
  /// Moves all but the largest to the rest.
  void keep_largest(std::size_t most);
  bool operator==(const Table&) const = default;
};

struct Held {
  Duration time{};
  Duration alone{};

  bool operator==(const Held&) const = default;
};

using Holder = std::pair<KeptOn::Kind, std::string>;
using Holders = std::map<Holder, Held>;

void add(Holders& sums, const Holders& more);
/// Joins all but the longest into one "(others)" of each kind, whose time is at most `observed`.
void keep_longest(Holders& holders, std::size_t most, Duration observed);

/// Adds to the sum of the same source and scope.
void add(std::vector<HostEnergy>& sums, const HostEnergy& energy);

struct Stretch {
  Time from;
  Time to;

  [[nodiscard]] Duration length() const { return to - from; }
  [[nodiscard]] Duration overlap(const Stretch& other) const {
    return std::max(std::min(to, other.to) - std::max(from, other.from), Duration::zero());
  }
  bool operator==(const Stretch&) const = default;
};

/// Appends a stretch, or lengthens the last one if they touch.
void extend(std::vector<Stretch>& stretches, const Stretch& next);

struct Slice {
  /// It counts towards the minute, hour or day that holds `first`. `last` may be a sample past that.
  Time first;
  Time last;
  Duration length = one_minute;

  Duration observed{};
  CoreSeconds busy;
  std::vector<HostEnergy> energy;
  std::map<TableId, Table> tables;
  Holders holders;
  std::vector<Stretch> quiet;  ///< When nothing kept the host on, in order.

  /// Adds a later one.
  Slice& operator+=(const Slice& next);
  /// Gives up the smallest details until it is within `slack` times the size for its length. No sum changes.
  void fold(std::size_t slack = 1);
  bool operator==(const Slice&) const = default;
};

}  // namespace wattle::history
