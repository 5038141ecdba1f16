// The PlanetLab and Bitbrains traces: a file for each virtual machine, with its CPU use every five minutes.

#include <array>
#include <filesystem>

#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

constexpr Duration step = 5min;
constexpr Duration longest_service = std::chrono::days(3650);

void add_service(const Table& table, Log& log, Time arrival, LoggedTask task, std::vector<Cores> levels) {
  task.runtime = step * levels.size();
  task.demand = std::make_shared<const Demand>(step, std::move(levels));
  log.add({.name = std::filesystem::path(table.file()).filename(),
           .arrival = arrival,
           .kind = JobKind::service,
           .tasks = {std::move(task)}});
}

namespace planetlab {

constexpr auto columns = std::to_array<std::string_view>({"percent"});
constexpr Cores machine = 1_cores;

bool is_row(const Row& row) {
  const double percent = read_number(row.text(0)).value_or(-1);
  return row.filled() == 1 && percent >= 0 && percent <= 100;
}

Result<> read(Table& table, Log& log) {
  std::vector<Cores> levels;
  auto done = table.each_row(log, [&](Row& row) {
    levels.push_back(machine * (row.number(0, 0, 100).value_or(0) / 100));
    return Table::used;
  });
  add_service(table, log, Time{}, {.cores = machine}, std::move(levels));
  log.assume(
      "Each file is a service that asks for 1 core, and each line is the percentage of it that is busy for 5 "
      "minutes. All start together.");
  return done;
}

}  // namespace planetlab

namespace bitbrains {

enum Column { time, cores, percent, memory };
constexpr auto columns = std::to_array<std::string_view>(
    {"timestampms timestamp", "cpucores", "cpuusage%", "memorycapacityprovisionedkb"});

bool is_header(const Row& row) { return row.has(time) && row.has(cores) && row.has(percent); }
bool is_row(const Row& row) {
  return row.filled() <= row.width() && (row.is_number(time) || row.is_date(time));
}

std::optional<Time> time_of(Row& row) {
  if (!row.is_number(time)) return row.date(time);
  // The header says milliseconds, and the published files hold seconds.
  const auto stamp = row.whole_number(time, 0, 1000 * most_log_seconds);
  return stamp ? std::optional(Time{from_seconds(*stamp > most_log_seconds ? *stamp / 1000 : *stamp)})
               : std::nullopt;
}

Result<> read(Table& table, Log& log) {
  std::vector<std::pair<Time, Cores>> readings;
  LoggedTask task;
  auto done = table.each_row(log, [&](Row& row) -> Table::Verdict {
    const auto when = time_of(row);
    const auto count = row.number(cores, 0, 10'000);
    const auto busy = row.number(percent, 0, 1000);
    const double kibibytes = row.number(memory, 0, most_memory / 1_KiB).value_or(0);
    if (row.faulty() || !count || !busy) return "it has no reading";
    readings.emplace_back(*when, to_cores(*count * std::min(*busy / 100, 1.0)));
    task.cores = std::max(task.cores, in_steps(to_cores(*count)));
    if (kibibytes > 0) task.memory = std::max(task.memory.value_or(Bytes{}), 1_KiB * kibibytes);
    return Table::used;
  });
  if (!done || readings.empty()) return done;
  std::sort(readings.begin(), readings.end());
  const Time first = readings.front().first;
  if (readings.back().first - first > longest_service)
    return refuse("its times span more than ten years", "check its first column");
  std::vector<Cores> levels;
  for (const auto& [when, level] : readings) {
    levels.resize((when - first + step / 2) / step + 1, levels.empty() ? level : levels.back());
    levels.back() = level;
  }
  add_service(table, log, first, task, std::move(levels));
  log.assume(
      "Each file is a service that asks for the most cores and memory that its machine ever had. A reading "
      "holds until the next, in steps of 5 minutes, and counts as 100% at most. Disk and network are left "
      "out.");
  return {};
}

}  // namespace bitbrains
}  // namespace

const TableFormat planetlab_format{.name = "PlanetLab",
                                   .columns = planetlab::columns,
                                   .orders = planetlab::columns,
                                   .is_row = planetlab::is_row,
                                   .read = planetlab::read,
                                   .one_of_many = true};

const TableFormat bitbrains_format{.name = "Bitbrains",
                                   .columns = bitbrains::columns,
                                   .is_header = bitbrains::is_header,
                                   .is_row = bitbrains::is_row,
                                   .read = bitbrains::read,
                                   .one_of_many = true};

}  // namespace wattle::sim
