#pragma once

// A log that is a table: finding its separator and columns, and walking its rows.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/inputs/log.hpp"
#include "sim/inputs/reading.hpp"

namespace wattle::sim {

class Row;
class Table;

struct TableFormat {
  std::string_view name;
  /// For each column, the names that a header may give it, best first, with blanks between them.
  /// Case and punctuation do not count, and a unit may follow.
  std::span<const std::string_view> columns;
  /// Whether a header with these columns is of this format.
  bool (*is_header)(const Row&) = nullptr;
  /// Whether it heeds this unit in a column's header. Any other unit stops the reading.
  bool (*reads_unit)(std::size_t column, std::string_view unit) = nullptr;
  /// The orders in which the columns come without a header: their first names, and "-" for others.
  std::span<const std::string_view> orders;
  /// Tells its rows from titles, from damage, and from the rows of other formats.
  bool (*is_row)(const Row&) = nullptr;
  Result<> (*read)(Table&, Log&) = nullptr;
  /// Whether it holds one service, so that a folder of such files is one log.
  bool one_of_many = false;
};

struct Layout {
  static constexpr std::size_t absent = std::string::npos;

  char separator = ',';
  std::size_t width = 0;
  std::vector<std::size_t> places;  ///< Of each of the format's columns.
  std::vector<std::string> units;   ///< Likewise, as the header names them, in lower case.
  std::vector<std::string> header;  ///< Empty without one.
  std::uint64_t first_row = 1;      ///< A line number. Lines before it are titles, or the header.
  DateOrder date_order = DateOrder::unknown;

  /// Of a column that the header has.
  [[nodiscard]] const std::string& title(std::size_t column) const { return header[places[column]]; }
};

/// A getter gives nothing for an empty field or a faulty one. The row keeps its first fault.
class Row {
 public:
  explicit Row(const Layout& layout) : layout_(layout) {}

  [[nodiscard]] bool has(std::size_t column) const { return layout_.places[column] != Layout::absent; }
  [[nodiscard]] std::string_view unit(std::size_t column) const { return layout_.units[column]; }
  /// Empty also for "NA" and its like.
  [[nodiscard]] std::string_view text(std::size_t column) const;
  [[nodiscard]] bool is_number(std::size_t column) const;
  [[nodiscard]] bool is_date(std::size_t column) const;
  [[nodiscard]] bool has_header() const { return !layout_.header.empty(); }
  /// The fields up to the last that is not empty, and how many the layout has.
  [[nodiscard]] std::size_t filled() const;
  [[nodiscard]] std::size_t width() const { return layout_.width; }

  std::optional<double> number(std::size_t column, double least, double most);
  std::optional<double> whole_number(std::size_t column, double least, double most);
  std::optional<Time> date(std::size_t column);
  template <class T>
  std::optional<T> take(std::size_t column, const Reading<T>& reading) {
    if (reading) return *reading;
    fault(column, reading.error());
    return std::nullopt;
  }
  void fault(std::size_t column, const Doubt& doubt = {});
  [[nodiscard]] bool faulty() const { return fault_.has_value(); }

  std::vector<std::string> fields;

 private:
  friend class Table;
  const Layout& layout_;
  std::optional<std::pair<std::size_t, Doubt>> fault_;
};

/// Whether a header's title is among a column's names.
bool names_column(std::string_view title, std::string_view spellings);

/// The first lines of a text, which stay in its stream.
std::vector<std::string> head_of(Stream& text);

/// Nothing if these lines are not of this format.
std::optional<Layout> find_layout(std::span<const std::string> head, const TableFormat& format);

class Table {
 public:
  /// Why a row is skipped, or nothing if it is used. A row that is faulty is skipped for that.
  using Verdict = std::string_view;
  static constexpr Verdict used{};

  Table(Stream& text, const TableFormat& format, Layout layout, std::string_view file,
        std::span<const std::string> head)
      : text_(text), format_(format), layout_(std::move(layout)), file_(file), head_(head) {}

  /// Calls `read_row` for each row, and counts every line that is neither used, blank, a comment nor the
  /// header.
  Result<> each_row(Log& log, const std::function<Verdict(Row&)>& read_row);

  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::string_view file() const { return file_; }
  [[nodiscard]] std::span<const std::string> head() const { return head_; }

 private:
  [[nodiscard]] Result<> check_units() const;
  Result<bool> next_row(Row& row);
  Result<> settle_fault(const Row& row, Log& log) const;

  Stream& text_;
  const TableFormat& format_;
  Layout layout_;
  std::string_view file_;
  std::span<const std::string> head_;
  std::uint64_t line_ = 0;
};

}  // namespace wattle::sim
