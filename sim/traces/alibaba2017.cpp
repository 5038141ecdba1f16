// batch_task.csv of Alibaba's cluster trace of 2017: a row for each task, with no header and in no order.

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "sim/traces/fields.hpp"
#include "sim/traces/format.hpp"

namespace wattle::sim {
namespace {

enum Column { created, modified, job, task, instances, status, cpu, memory, column_count };
using Row = std::array<std::string, column_count>;

/// Some copies add a header, which may then put the columns in another order.
constexpr std::array<std::string_view, column_count> column_names{
    "createtimestamp", "modifytimestamp", "jobid", "taskid", "instancenum", "status", "plancpu", "planmem"};
constexpr std::array<std::string_view, 7> statuses{"terminated", "ready",     "waiting",    "running",
                                                   "failed",     "cancelled", "interrupted"};

constexpr double most_seconds = 1e10;
constexpr double most_instances = 1e9;
constexpr double cpu_per_core = 100;

struct Layout {
  char separator = ',';
  std::array<std::size_t, column_count> places{created, modified, job, task, instances, status, cpu, memory};
  std::size_t width = column_count;

  /// Spreadsheets drop empty fields from the end of a row, or add some.
  [[nodiscard]] std::optional<Row> row(std::string_view line) const {
    std::vector<std::string> fields = split_fields(line, separator);
    while (fields.size() > width && fields.back().empty()) fields.pop_back();
    if (fields.size() > width || fields.size() <= places[status]) return std::nullopt;
    fields.resize(width);
    Row row;
    for (std::size_t column = 0; column < row.size(); ++column)
      row[column] = std::move(fields[places[column]]);
    row[status] = lower_case(row[status]);
    return row;
  }
};

std::optional<Layout> layout_from_header(std::string_view line, char separator) {
  std::vector<std::string> names = split_fields(lower_case(line), separator);
  for (std::string& name : names)
    std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
  Layout layout{.separator = separator, .width = names.size()};
  for (std::size_t column = 0; column < column_count; ++column) {
    layout.places[column] = std::find(names.begin(), names.end(), column_names[column]) - names.begin();
    if (layout.places[column] == names.size()) return std::nullopt;
  }
  return layout;
}

bool is_task(const std::optional<Row>& row) {
  return row && std::find(statuses.begin(), statuses.end(), (*row)[status]) != statuses.end() &&
         parse_number((*row)[job]);
}

std::optional<double> within(std::optional<double> number, double least, double most) {
  return number && *number >= least && *number <= most ? number : std::nullopt;
}

TraceRow read_task(const Row& row) {
  const auto skip = [](std::string_view why) { return tl::unexpected(why); };
  if (row[status] != "terminated") return skip("it did not run to its end within the log");
  if (row[cpu].empty()) return skip("it has no CPU request");
  const auto start = within(parse_whole_number(row[created]), -most_seconds, most_seconds);
  const auto end = within(parse_whole_number(row[modified]), -most_seconds, most_seconds);
  const auto count = within(parse_whole_number(row[instances]), 1, most_instances);
  const auto cpu_units = within(parse_number(row[cpu]), 0, cpu_per_core * core_count(most_cores));
  const auto memory_share = within(parse_number(row[memory]), 0, 1);
  if (!start || !end || !count || !cpu_units || (!memory_share && !row[memory].empty()))
    return skip("a number in it is unreadable or out of range");
  const Cores cores = to_cores(*cpu_units / cpu_per_core);
  if (cores == Cores{}) return skip("it has no CPU request");
  if (*start < 0) return skip("it began before the log");
  if (*end < *start) return skip("it ends before it starts");
  return TraceTask{.job = row[job],
                   .submitted = Time{from_seconds(*start)},
                   .span = from_seconds(*end - *start),
                   .instances = static_cast<std::uint32_t>(*count),
                   .cores = cores,
                   .memory_share = memory_share};
}

}  // namespace

RowReader recognise_alibaba2017(std::span<const std::string> head) {
  for (const char separator : field_separators) {
    Layout layout{.separator = separator};
    for (const std::string& first : head) {
      layout = layout_from_header(first, separator).value_or(layout);
      if (!is_task(layout.row(first))) continue;
      return [layout](std::string_view line) -> TraceRow {
        const auto row = layout.row(line);
        if (is_task(row)) return read_task(*row);
        return tl::unexpected<std::string_view>("it is a title, a header or a damaged row");
      };
    }
  }
  return {};
}

}  // namespace wattle::sim
