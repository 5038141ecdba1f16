// task_events of Google's cluster trace of 2011: a row for each step in a task's life.

#include <fmt/core.h>

#include <array>

#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

enum Column { time, job, index, event, scheduling_class, cpu, memory };
constexpr auto columns = std::to_array<std::string_view>(
    {"time timestamp timeus timestampus", "jobid", "taskindex", "eventtype", "schedulingclass",
     "cpurequest resourcerequestforcpucores", "memoryrequest resourcerequestforram"});
constexpr auto orders = std::to_array<std::string_view>(
    {"time - jobid taskindex - eventtype - schedulingclass - cpurequest memoryrequest - -"});

/// Those between `schedule` and `update` end a run.
enum Step : std::uint8_t { submit = 0, schedule = 1, update = 7, last_step = 8 };
/// In microseconds. What came after the trace is stamped 2^63 - 1.
constexpr double latest_stamp = 1e15;

struct Event {
  std::uint64_t job = 0;
  std::uint32_t index = 0;
  Step step = submit;
  Time time;
  float cpu = 0;
  float memory = 0;
  std::uint64_t line = 0;
};

bool is_header(const Row& row) {
  return row.has(time) && row.has(job) && row.has(index) && row.has(event) && row.has(cpu);
}

bool is_row(const Row& row) {
  const auto within = [&](Column column, double most) {
    const double value = read_number(row.text(column)).value_or(-1);
    return value >= 0 && value <= most;
  };
  return row.filled() <= row.width() && row.is_number(time) && row.is_number(job) && row.is_number(index) &&
         within(event, last_step) &&
         (row.has_header() || (within(scheduling_class, 3) && (row.text(cpu).empty() || within(cpu, 1))));
}

Table::Verdict read_event(Row& row, std::uint64_t line, std::vector<Event>& events) {
  const double stamp = row.whole_number(time, 0, 1e19).value_or(0);
  if (stamp > latest_stamp) return "it happened after the trace";
  const Event read{.job = static_cast<std::uint64_t>(row.whole_number(job, 0, 1e15).value_or(0)),
                   .index = static_cast<std::uint32_t>(row.whole_number(index, 0, 1e9).value_or(0)),
                   .step = static_cast<Step>(row.whole_number(event, 0, last_step).value_or(0)),
                   .time = Time{Duration{std::llround(stamp)}},
                   .cpu = static_cast<float>(row.number(cpu, 0, 1).value_or(0)),
                   .memory = static_cast<float>(row.number(memory, 0, 1).value_or(0)),
                   .line = line};
  if (read.step >= update) return "it only updates a task";
  if (!row.faulty()) events.push_back(read);
  return Table::used;
}

/// Turns the events of one task after another into runs.
class Runs {
 public:
  Runs(Log& log, Time last) : log_(log), last_(last) {}

  void follow(std::span<const Event> life) {
    submitted_ = started_ = nullptr;
    for (const Event& now : life) {
      if (now.step == submit || now.step == schedule) {
        // The end of a run can be missing.
        if (started_ != nullptr) add(nullptr, now.time);
        if (now.step == submit && submitted_ != nullptr) never_ran(1);
        (now.step == submit ? submitted_ : started_) = &now;
      } else if (started_ != nullptr) {
        add(&now, now.time);
      } else if (submitted_ != nullptr) {
        never_ran(2);
      } else {
        log_.skip("it ends a run that began before the log", now.line);
      }
    }
    if (started_ != nullptr && add(nullptr, last_)) {
      ++cut_short;
      log_.jobs.back().cut_short = true;
    }
    if (submitted_ != nullptr) never_ran(1);
  }

  std::uint64_t cut_short = 0;

 private:
  void never_ran(std::uint64_t rows) {
    log_.skip("its task was not scheduled within the log", std::exchange(submitted_, nullptr)->line, rows);
  }

  bool add(const Event* ending, Time end) {
    const Event* submitted = std::exchange(submitted_, nullptr);
    const Event* started = std::exchange(started_, nullptr);
    if (started->cpu == 0) {
      for (const Event* each : {submitted, started, ending})
        if (each != nullptr) log_.skip("it has no CPU request", each->line);
      return false;
    }
    const Resources host = published_host().capacity;
    const Time start = started->time;
    const Time arrival = submitted != nullptr ? submitted->time : start;
    LoggedTask task{.cores = in_steps(host.cores * started->cpu), .runtime = end - start};
    if (started->memory > 0) task.memory = 1_MiB * std::ceil(host.memory / 1_MiB * started->memory);
    log_.add({.name = fmt::format("{}/{}", started->job, started->index),
              .arrival = arrival,
              .waited = start - arrival,
              .tasks = {task}});
    return true;
  }

  Log& log_;
  Time last_;
  const Event* submitted_ = nullptr;
  const Event* started_ = nullptr;
};

Result<> read(Table& table, Log& log) {
  std::vector<Event> events;
  if (auto done = table.each_row(log, [&](Row& row) { return read_event(row, table.line(), events); });
      !done || events.empty())
    return done;
  const auto last = std::max_element(events.begin(), events.end(),
                                     [](const auto& a, const auto& b) { return a.time < b.time; });
  Runs runs(log, last->time);
  std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.job, a.index, a.time, a.line) < std::tie(b.job, b.index, b.time, b.line);
  });
  for (auto life = events.begin(); life != events.end();) {
    const auto next = std::find_if(life, events.end(), [&](const Event& other) {
      return other.job != life->job || other.index != life->index;
    });
    runs.follow({life, next});
    life = next;
  }
  const Resources host = published_host().capacity;
  log.memory_in_shares = true;
  log.assume(
      "Each run of a task, however it ended, is a job that arrives when the task was submitted. Priorities "
      "and constraints are left out.");
  log.assume(fmt::format(
      "Requests are logged as shares of the largest machine, which is taken to have {} cores and {}.",
      to_text(host.cores), rounded(host.memory)));
  log.assume(fmt::format("The log's window cuts lives short: what outlasts it ({}) ends with it, and what "
                         "began before it is left out.",
                         counted(runs.cut_short, "run")),
             Topic::cut_short_runs);
  return {};
}

}  // namespace

const TableFormat google_format{.name = "Google 2011 task_events",
                                .columns = columns,
                                .is_header = is_header,
                                .orders = orders,
                                .is_row = is_row,
                                .read = read};

}  // namespace wattle::sim
