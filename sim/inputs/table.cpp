#include "sim/inputs/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "sim/inputs/scenario.hpp"

namespace wattle::sim {

std::string_view Row::text(std::size_t column) const {
  const std::size_t place = layout_.places[column];
  if (place >= fields.size()) return {};
  const std::string& field = fields[place];
  return platform::is_missing(field) ? std::string_view() : field;
}

bool Row::is_number(std::size_t column) const {
  const auto number = read_number(text(column));
  return number || !number.error().meanings.empty();
}

bool Row::is_date(std::size_t column) const {
  const auto date = read_date(text(column), layout_.date_order);
  return date || !date.error().meanings.empty();
}

std::size_t Row::filled() const {
  std::size_t count = fields.size();
  while (count > 0 && fields[count - 1].empty()) --count;
  return count;
}

void Row::fault(std::size_t column, const Doubt& doubt) {
  if (!fault_ || (fault_->second.meanings.empty() && !doubt.meanings.empty())) fault_ = {column, doubt};
}

std::optional<double> Row::number(std::size_t column, double least, double most) {
  if (text(column).empty()) return std::nullopt;
  const auto value = take(column, read_number(text(column)));
  if (value && *value >= least && *value <= most) return value;
  fault(column);
  return std::nullopt;
}

std::optional<double> Row::whole_number(std::size_t column, double least, double most) {
  if (text(column).empty() || !take(column, read_number(text(column), true))) return std::nullopt;
  const auto value = number(column, least, most);
  if (value && *value == std::floor(*value)) return value;
  fault(column);
  return std::nullopt;
}

std::optional<Time> Row::date(std::size_t column) {
  return text(column).empty() ? std::nullopt : take(column, read_date(text(column), layout_.date_order));
}

Result<bool> Table::next_row(Row& row) {
  std::string line;
  auto more = append_line(text_, line, ++line_);
  if (!more || !*more) return more;
  // A spreadsheet's cell may hold line ends. In a log that a program wrote, a quote is just a character.
  const bool cells_span_lines = format_.orders.empty() && line_ >= layout_.first_row;
  const std::uint64_t first = line_;
  while (!split_fields(line, layout_.separator, row.fields) && cells_span_lines) {
    more = append_line(text_, line += ' ', first);
    if (!more) return more;
    if (!*more || ++line_ - first > 100)
      return refuse(fmt::format("line {} opens a quote that is not closed", first), "close it, or remove it");
  }
  const bool has_comment_mark = line.starts_with('#') || (line.starts_with(';') && layout_.separator != ';');
  if (has_comment_mark && !format_.is_row(row)) row.fields.clear();
  row.fault_.reset();
  return true;
}

Result<> Table::settle_fault(const Row& row, Log& log) const {
  const auto& [column, doubt] = *row.fault_;
  const std::size_t place = layout_.places[column];
  const std::string name = place < layout_.header.size() ? "column " + in_quotes(layout_.header[place])
                                                         : fmt::format("field {}", place + 1);
  if (!doubt.meanings.empty()) {
    return refuse(fmt::format("line {}: {} in {} could mean {}", line_, in_quotes(row.text(column)), name,
                              doubt.meanings),
                  std::string(doubt.cure));
  }
  log.skip(fmt::format("its {} is unreadable or out of range", name), line_);
  return {};
}

Result<> Table::check_units() const {
  for (std::size_t column = 0; column < layout_.units.size() && !layout_.header.empty(); ++column) {
    const std::string& unit = layout_.units[column];
    if (unit.empty() || (format_.reads_unit != nullptr && format_.reads_unit(column, unit))) continue;
    return refuse(
        fmt::format("the unit {} of column {} is not understood", in_quotes(unit),
                    in_quotes(layout_.title(column))),
        "convert the column to a unit that docs/inputs.md names for it, or rename it to leave it unread");
  }
  return {};
}

Result<> Table::each_row(Log& log, const std::function<Verdict(Row&)>& read_row) {
  if (auto checked = check_units(); !checked) return checked;
  for (Row row(layout_);;) {
    const auto more = next_row(row);
    if (!more) return fail(more.error());
    if (!*more) return {};
    if (row.filled() == 0 || row.fields == layout_.header) continue;
    const Verdict verdict =
        line_ >= layout_.first_row && format_.is_row(row) ? read_row(row) : "it is a title or a damaged row";
    if (row.faulty()) {
      if (auto settled = settle_fault(row, log); !settled) return settled;
    } else if (verdict != used) {
      log.skip(verdict, line_);
    }
    if (std::max(log.containers, line_) > most_tasks)
      return refuse(fmt::format("it has over {} tasks or lines", most_tasks), "give a part of it");
  }
}

}  // namespace wattle::sim
