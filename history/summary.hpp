#pragma once

#include <map>
#include <vector>

#include "history/slice.hpp"

namespace wattle::history {

/// Adds up an answer from one host after another, in bounded memory.
class Summary {
 public:
  /// Each slice lies wholly in or out of the period, and none is longer than `coarsest`.
  Summary(const HistoryQuery& query, Stretch period, Duration coarsest);

  [[nodiscard]] bool needs(const TableId& table) const;

  /// In order of time. Slices before the period tell only when a quiet stretch began.
  void add_slice(const Slice& slice);
  /// The automation caused it until `by_hand_since`.
  void add_time_off(Stretch off, Time by_hand_since);
  /// Closes the host that the calls since the last one spoke of.
  void end_host(const std::string& name, Stretch known, std::uint32_t boots);

  [[nodiscard]] HistoryAnswer answer() &&;

 private:
  void add_tables(const Slice& slice, const Worth& of_a_joule);
  [[nodiscard]] Worth worth_of_a_joule(const Slice& slice) const;
  [[nodiscard]] Worth worth_of_a_watt(Stretch stretch) const;
  void spread(Stretch stretch, Duration HistoryStep::*field);
  [[nodiscard]] std::size_t step_at(Time time) const;
  void add_rows(EnergyScope scope);

  const HistoryQuery& query_;
  Stretch period_;
  Duration step_;
  Tariffs tariffs_;
  HistoryAnswer answer_;

  struct Sums {
    Amount containers;
    Table keyed;
    Table logins;
  };
  std::map<EnergyScope, Sums> sums_;

  HostHistory host_;
  std::map<EnergyScope, Amount> host_containers_;
  Holders holders_;
  std::vector<Stretch> quiet_;
};

}  // namespace wattle::history
