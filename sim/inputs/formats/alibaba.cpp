// batch_task.csv of Alibaba's cluster traces of 2017 and 2018: a row for each task, in no order.

#include <fmt/core.h>

#include <array>

#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

enum Column { start, end, job, task, instances, status, cpu, memory, column_count };
constexpr auto columns2017 = std::to_array<std::string_view>(
    {"createtimestamp", "modifytimestamp", "jobid", "taskid", "instancenum", "status", "plancpu", "planmem"});
constexpr auto orders2017 = std::to_array<std::string_view>(
    {"createtimestamp modifytimestamp jobid taskid instancenum status plancpu planmem"});
constexpr auto columns2018 = std::to_array<std::string_view>(
    {"starttime", "endtime", "jobname", "taskname", "instancenum", "status", "plancpu", "planmem"});
constexpr auto orders2018 = std::to_array<std::string_view>(
    {"taskname instancenum jobname - status starttime endtime plancpu planmem"});
constexpr auto statuses = std::to_array<std::string_view>(
    {"terminated", "ready", "waiting", "running", "failed", "cancelled", "interrupted"});

constexpr double cpu_per_core = 100;
/// The share of a published host up to which instances are bundled: small enough to pack well.
constexpr double bundle_share = 0.25;
/// Instances ran in waves, which the log does not time. All at once, those of 2017 would need three times
/// the machines that they ran on.
constexpr double most_hosts_at_once = 8;

struct Edition {
  double whole_memory = 1;
  double earliest_start = 0;  ///< In 2018, 0 stands for any time outside the log.
};

bool is_header(const Row& row) {
  for (std::size_t column = 0; column < column_count; ++column)
    if (!row.has(column)) return false;
  return true;
}

bool is_row(const Row& row) {
  return row.filled() <= row.width() && row.is_number(start) && row.is_number(instances) &&
         std::find(statuses.begin(), statuses.end(), lower_case(row.text(status))) != statuses.end();
}

LoggedTask bundled(double all, double cores, double memory_share) {
  const Resources host = published_host().capacity;
  const double share = std::max(cores / core_count(host.cores), memory_share);
  const double count = std::clamp(std::floor(most_hosts_at_once / share), 1.0, all);
  const double bundles = std::ceil(count / std::max(1.0, std::floor(bundle_share / share)));
  LoggedTask task{.count = static_cast<std::uint32_t>(bundles),
                  .cores = in_steps(to_cores(cores * count / bundles))};
  if (memory_share > 0) task.memory = host.memory * (memory_share * count / bundles);
  return task;
}

Table::Verdict read_task(Row& row, const Edition& edition, Log& log, double& all_instances) {
  if (lower_case(row.text(status)) != "terminated") return "it did not run to its end within the log";
  const auto began = row.whole_number(start, -most_run_seconds, most_run_seconds);
  const auto ended = row.whole_number(end, -most_run_seconds, most_run_seconds);
  const auto count = row.whole_number(instances, 1, 1e7);
  const double cores = row.number(cpu, 0, cpu_per_core * 1000).value_or(0) / cpu_per_core;
  const double share = row.number(memory, 0, edition.whole_memory).value_or(0) / edition.whole_memory;
  if (row.faulty() || cores == 0) return "it has no CPU request";
  if (began < edition.earliest_start) return "it began before the log";
  if (ended < began) return "it ends before it starts";

  all_instances += *count;
  LoggedTask bundle = bundled(*count, cores, share);
  bundle.runtime = from_seconds(*ended - *began);
  log.add({.name = fmt::format("{}/{}", row.text(job), row.text(task)),
           .arrival = Time{from_seconds(*began)},
           .tasks = {bundle}});
  return Table::used;
}

Result<> read(Table& table, Log& log, const Edition& edition) {
  double all_instances = 0;
  auto done = table.each_row(log, [&](Row& row) { return read_task(row, edition, log, all_instances); });
  log.memory_in_shares = true;
  log.assume(
      "Each of the log's tasks is a job that arrives at its logged start. Dependencies are left out, since "
      "that start already follows the tasks that it waited for.");
  log.assume(
      fmt::format("The log does not time a task's instances one by one. As many run at once as fit {:g} "
                  "published hosts, for the task's whole span, and the rest take their turns within that.",
                  most_hosts_at_once));
  log.assume(fmt::format(
      "The {:.0f} instances are bundled into {} containers of up to a quarter of a published host.",
      all_instances, log.containers));
  log.assume(fmt::format("Memory is logged as a share of a machine, which is taken to have {}.",
                         rounded(published_host().capacity.memory)));
  return done;
}

}  // namespace

const TableFormat alibaba2017_format{.name = "Alibaba 2017 batch_task",
                                     .columns = columns2017,
                                     .is_header = is_header,
                                     .orders = orders2017,
                                     .is_row = is_row,
                                     .read = [](Table& table, Log& log) { return read(table, log, {}); }};

const TableFormat alibaba2018_format{.name = "Alibaba 2018 batch_task",
                                     .columns = columns2018,
                                     .is_header = is_header,
                                     .orders = orders2018,
                                     .is_row = is_row,
                                     .read = [](Table& table, Log& log) {
                                       return read(table, log, {.whole_memory = 100, .earliest_start = 1});
                                     }};

}  // namespace wattle::sim
