// The Standard Workload Format of the Parallel Workloads Archive: 18 numbers for each job, with -1 for
// unknown.

#include <array>

#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

enum Column {
  job,
  submit,
  wait,
  run,
  given,
  memory_used,
  asked,
  time_asked,
  memory_asked,
  status,
  preceding
};
constexpr auto columns = std::to_array<std::string_view>(
    {"job", "submit", "wait", "run", "given", "used", "asked", "time", "memory", "status", "preceding"});
constexpr auto orders = std::to_array<std::string_view>(
    {"job submit wait run given - used asked time memory status - - - - - preceding -"});

bool is_row(const Row& row) {
  return row.filled() == row.width() && row.is_number(job) && row.is_number(submit) &&
         row.is_number(status) && row.is_number(preceding);
}

std::optional<Cores> machine_size(std::span<const std::string> head) {
  constexpr std::string_view key = "maxprocs:";
  for (const std::string& line : head) {
    const std::size_t at = lower_case(line).find(key);
    if (at == line.npos) continue;
    // The size of each partition may follow.
    const std::string_view rest = stripped(std::string_view(line).substr(at + key.size()));
    const double count = read_number(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0);
    if (count >= 1 && count <= 1e8) return to_cores(count);
  }
  return std::nullopt;
}

Table::Verdict read_job(Row& row, Log& log) {
  const auto known = [&](Column column, double most) {
    const auto value = row.number(column, -most, most);
    return value >= 0 ? value : std::nullopt;
  };
  const auto either = [&](Column first, Column second, double most) {
    const auto value = known(first, most);
    return value > 0 ? *value : known(second, most).value_or(0);
  };
  const auto arrival = known(submit, most_log_seconds);
  const auto seconds = known(run, most_run_seconds);
  const double processors = either(given, asked, core_count(most_cores));
  const double kibibytes = processors * either(memory_asked, memory_used, most_memory / 1_KiB);
  const double waited = known(wait, most_run_seconds).value_or(0);
  const double estimate = known(time_asked, most_run_seconds).value_or(0);
  const double ending = known(status, 99).value_or(1);
  if (ending >= 2 && ending <= 4) return "it is a part of a job that another row sums up";
  if (!arrival) return "it has no submit time";
  if (!seconds || (ending == 5 && *seconds == 0)) return "it never ran";
  if (processors == 0) return "it has no processors";
  if (kibibytes > most_memory / 1_KiB) row.fault(memory_asked);
  if (known(preceding, 1e18) > 0)
    log.assume("Dependencies are left out: each job arrives at its logged submit time.");
  if (row.faulty()) return {};

  LoggedTask task{.cores = in_steps(to_cores(processors)), .runtime = from_seconds(*seconds)};
  if (kibibytes > 0) task.memory = 1_KiB * kibibytes;
  if (estimate > 0) task.estimate = from_seconds(estimate);
  log.add({.name = std::string(row.text(job)),
           .arrival = Time{from_seconds(*arrival)},
           .waited = from_seconds(waited),
           .tasks = {task}});
  return Table::used;
}

Result<> read(Table& table, Log& log) {
  log.machine_size = machine_size(table.head());
  log.assume(
      "A processor is a core, the time asked for is the estimate, and a job that failed or was cancelled "
      "runs for as long as it did.");
  return table.each_row(log, [&](Row& row) { return read_job(row, log); });
}

}  // namespace

const TableFormat swf_format{
    .name = "Standard Workload Format", .columns = columns, .orders = orders, .is_row = is_row, .read = read};

}  // namespace wattle::sim
