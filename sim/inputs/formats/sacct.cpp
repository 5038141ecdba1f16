// What Slurm's sacct prints with --parsable or --parsable2.

#include <array>

#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

enum Column {
  job,
  submit,
  start,
  end,
  elapsed,
  state,
  cpus,
  nodes,
  memory,
  granted,
  asked,
  limit,
  node_list
};
constexpr auto columns = std::to_array<std::string_view>(
    {"jobid jobidraw", "submit eligible", "start", "end", "elapsed elapsedraw", "state",
     "ncpus alloccpus reqcpus", "nnodes allocnodes reqnodes", "reqmem", "alloctres", "reqtres",
     "timelimit timelimitraw", "nodelist"});
/// That of `sacct_command`, and that of Open XDMoD.
constexpr auto orders =
    std::to_array<std::string_view>({"jobid submit start end state ncpus nnodes reqmem alloctres timelimit",
                                     "jobid - - - - - - - - - submit - start end elapsed - state nnodes "
                                     "ncpus - reqmem reqtres alloctres timelimit nodelist -"});

/// Slurm marks memory that is per CPU with this bit, and some versions print it.
constexpr double per_cpu_flag = 1U << 31;

bool is_header(const Row& row) {
  // sacct names no units, so a table that does is someone's own.
  for (std::size_t column = 0; column < columns.size(); ++column)
    if (!row.unit(column).empty()) return false;
  return row.has(job) && (row.has(submit) || row.has(start)) &&
         (row.has(elapsed) || (row.has(start) && row.has(end))) &&
         (row.has(cpus) || row.has(granted) || row.has(asked));
}

bool is_row(const Row& row) {
  const std::string_view id = row.text(job);
  if (id.empty() || id[0] < '0' || id[0] > '9') return false;
  if (row.has_header()) return row.filled() <= row.width() && row.fields.size() + 1 >= row.width();
  // In the longer order the job's name comes last, and may hold the separator.
  const bool fits = row.has(node_list) ? row.fields.size() + 1 >= row.width()
                                       : row.filled() <= row.width() && row.fields.size() >= row.width();
  const std::string_view word = row.text(state);
  return fits && !word.empty() && !row.is_number(state) && row.is_number(cpus) && !row.is_date(state) &&
         (row.is_date(submit) || read_number(row.text(submit)).value_or(0) > 1e8);
}

bool is_word(std::string_view text) { return text.find_first_of("0123456789") == text.npos; }

/// Nothing for "Unknown" and "None".
std::optional<Time> time_of(Row& row, Column column) {
  if (is_word(row.text(column))) return std::nullopt;
  if (!row.is_number(column)) return row.date(column);
  const auto seconds = row.whole_number(column, 1e8, most_log_seconds);
  return seconds ? std::optional(Time{from_seconds(*seconds)}) : std::nullopt;
}

/// Nothing for "UNLIMITED" and "Partition_Limit".
std::optional<Duration> span_of(Row& row, Column column, Duration raw_unit) {
  if (is_word(row.text(column))) return std::nullopt;
  if (!row.is_number(column)) return row.take(column, read_clock(row.text(column), 1min));
  const auto count = row.whole_number(column, 0, most_run_seconds / to_seconds(raw_unit));
  return count ? std::optional(from_seconds(*count * to_seconds(raw_unit))) : std::nullopt;
}

/// "62.50G" or "2K", in units of `plain`, which is what a number without a letter counts in.
std::optional<double> scaled(std::string_view text, double plain) {
  const std::size_t letter = text.empty() ? text.npos : std::string_view("kmgtp").find(text.back());
  if (letter != text.npos) text.remove_suffix(1);
  const auto number = read_number(text);
  if (!number || *number < 0) return std::nullopt;
  return letter == text.npos ? *number : *number * std::pow(1024, letter + 1) / plain;
}

/// From lists such as "cpu=8,mem=24000M,node=1".
std::optional<double> resource(const Row& row, std::string_view key, double plain) {
  for (const Column column : {granted, asked}) {
    const std::string list = lower_case(row.text(column));
    for (const std::string_view entry : split(list, ','))
      if (entry.starts_with(key)) return scaled(entry.substr(key.size()), plain);
  }
  return std::nullopt;
}

/// In MiB. ReqMem ends in "c" for each CPU and in "n" for each node; since Slurm 21.08 it is the whole job's.
std::optional<double> memory_of(const Row& row, double cores) {
  constexpr auto mebibyte = static_cast<double>((1_MiB).value);
  if (const auto whole = resource(row, "mem=", mebibyte)) return whole;
  std::string text = lower_case(row.text(memory));
  double times = 1;
  if (text.ends_with('c')) times = cores;
  if (text.ends_with('n')) times = scaled(lower_case(row.text(nodes)), 1).value_or(1);
  if (text.ends_with('c') || text.ends_with('n')) text.pop_back();
  const auto size = scaled(text, mebibyte);
  if (!size) return std::nullopt;
  return *size >= per_cpu_flag ? (*size - per_cpu_flag) * cores : *size * times;
}

Table::Verdict read_job(Row& row, Log& log, std::uint64_t& running) {
  if (row.text(job).find('.') != std::string_view::npos) return "it is a step of a job that has its own row";
  const auto started = time_of(row, start);
  const auto ended = time_of(row, end);
  const auto submitted = row.has(submit) ? time_of(row, submit) : started;
  auto runtime = span_of(row, elapsed, 1s);
  if (!runtime && started && ended) runtime = *ended - *started;
  const std::string ending = lower_case(row.text(state));
  const bool never_ran =
      ending.starts_with("cancelled") || ending == "pending" || row.text(node_list) == "None assigned";
  if ((row.has(start) && !started) || (never_ran && runtime == 0s)) return "it never ran";
  if (!runtime) return "it had not ended when the log was made";
  if (!submitted) return "it has no submit time";
  if (*runtime < 0s) return "it ends before it starts";
  if (to_seconds(*runtime) > most_run_seconds) row.fault(end);

  const auto cores =
      row.text(cpus).empty() ? resource(row, "cpu=", 1) : scaled(lower_case(row.text(cpus)), 1);
  if (cores.value_or(0) == 0 || *cores > core_count(most_cores)) return "it has no usable count of CPUs";
  LoggedTask task{
      .cores = in_steps(to_cores(*cores)), .runtime = *runtime, .estimate = span_of(row, limit, 1min)};
  if (const auto size = memory_of(row, *cores); size > 0 && size <= most_memory / 1_MiB)
    task.memory = 1_MiB * *size;
  if (const auto gpus = resource(row, "gres/gpu=", 1); gpus && *gpus <= most_gpus)
    task.gpus = static_cast<std::int32_t>(*gpus);
  if (row.faulty()) return {};
  running += ending == "running" ? 1 : 0;
  log.add({.name = std::string(row.text(job)),
           .arrival = *submitted,
           .waited = std::max(Duration{}, started.value_or(*submitted) - *submitted),
           .tasks = {task}});
  return Table::used;
}

Result<> read(Table& table, Log& log) {
  std::uint64_t running = 0;
  auto done = table.each_row(log, [&](Row& row) { return read_job(row, log, running); });
  log.assume(
      "A CPU is a core, the time limit is the estimate, and a job that failed or was cancelled runs for as "
      "long as it did.");
  log.assume(
      "Partitions, kinds of GPU, dependencies and the layout on nodes are left out: each job arrives at its "
      "submit time.");
  if (running > 0)
    log.assume("What was still running (" + counted(running, "job") + ") ends where the log does.");
  return done;
}

}  // namespace

const TableFormat sacct_format{.name = "Slurm sacct",
                               .columns = columns,
                               .is_header = is_header,
                               .orders = orders,
                               .is_row = is_row,
                               .read = read};

}  // namespace wattle::sim
