#pragma once

// Durations and times in a table that anyone can write. Some misreadings show only over all its rows.

#include "sim/inputs/formats/spreadsheet_columns.hpp"

namespace wattle::sim::sheet {

/// Nothing if the word names no unit of time.
std::optional<Duration> time_unit(std::string_view word);
/// Where commas are decimal marks, and so cannot separate fields, points may group thousands.
std::optional<double> plain_number(const Layout& layout, Row& row, Column column, double least, double most);
/// With a point for a decimal comma, as core/text.hpp wants it: "1,5 h".
std::string with_point(Row& row, Column column);

class Times {
 public:
  Times(const Table& table, Log& log) : table_(table), log_(log) {}

  struct Beginning {
    std::optional<Time> submitted;
    std::optional<Time> started;
  };
  Beginning beginning(Row& row);
  std::optional<Duration> length(Row& row, Time started);
  std::optional<Time> due(Row& row, Time arrived);
  std::optional<Duration> span(Row& row, Column column);

  /// After the last row.
  [[nodiscard]] Result<> check() const;

 private:
  std::optional<Duration> span_up_to(Row& row, Column column, double most_seconds);
  std::optional<Time> moment(Row& row, Column column);
  std::optional<Time> joined(Row& row, Column clock, Column date);
  std::optional<Time> following(Row& row, Column clock, Column date, Time earlier);
  void weigh_unit(Row row, Duration as_seconds, Time started);
  [[nodiscard]] std::string cell(const Row& row, Column column) const;

  const Table& table_;
  Log& log_;
  // The first cells of each sort, for messages.
  std::string a_date_;
  std::string a_number_;
  std::string a_clash_;
  bool saw_day_fraction_ = false;
  bool all_may_be_days_ = true;
  bool all_may_be_dates_ = true;
  std::size_t rows_weighed_ = 0;
  /// For each unit, the rows whose start and end bear it out for a run time without one.
  std::map<std::string_view, std::size_t> votes_;
};

}  // namespace wattle::sim::sheet
