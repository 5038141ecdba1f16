// A table of jobs that anyone can write: docs/inputs.md lists its columns.

#include <fmt/core.h>

#include <array>

#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

enum Column {
  name,
  arrival,
  start,
  end,
  runtime,
  cores,
  memory,
  count,
  estimate,
  deadline,
  due_in,
  max_cores,
  parallel,
  kind
};
constexpr auto columns = std::to_array<std::string_view>(
    {"name jobname job jobid id",
     "arrival arrivaltime submit submitted submittime submittedat submission submissiontime queued created "
     "createdat time timestamp date",
     "start starttime started startedat", "end endtime ended endedat finish finishtime finished finishedat",
     "runtime duration elapsed", "cores cpus cpu vcpus cpucores numcores numcpus ncpus processors procs",
     "memory mem ram", "count copies instances tasks", "estimate estimatedruntime timelimit", "deadline due",
     "duein", "maxcores maxcpus", "parallel", "kind"});

/// Above this, a memory size without a unit is more likely in megabytes or bytes.
constexpr double most_bare_gibibytes = 2047;

bool is_header(const Row& row) {
  const bool has_start = row.has(arrival) || row.has(start);
  return row.has(runtime) ? has_start || row.has(cores) || row.has(name) : has_start && row.has(end);
}

bool is_row(const Row& row) {
  const std::string label = row.filled() == 0 ? "" : lower_case(row.fields.front());
  return row.filled() > 1 && row.filled() <= row.width() && label != "total" && label != "sum" &&
         !label.starts_with("# ");
}

/// What a plain number in the column counts, if its header says.
std::optional<Duration> time_unit(const Row& row, Column column) {
  const auto unit = parse_duration(fmt::format("1{}", row.unit(column)));
  return unit ? std::optional(*unit) : std::nullopt;
}

class SheetReader {
 public:
  SheetReader(Table& table, Log& log) : table_(table), log_(log) {}

  Result<> read() {
    if (auto checked = check_header(); !checked) return checked;
    if (auto done = table_.each_row(log_, [&](Row& row) { return read_job(row); }); !done) return done;
    if (saw_date_ && saw_number_)
      return refuse("some of its times are dates and some are not", "write them all in one way");
    if (saw_day_fraction_ && !saw_other_number_)
      return refuse("its times look like a spreadsheet's day numbers",
                    "format them as dates, or name their unit in the header, like \"arrival (days)\" or "
                    "\"arrival (s)\"");
    return {};
  }

 private:
  Result<> check_header() {
    const Layout& layout = table_.layout();
    std::string unknown;
    for (std::size_t place = 0; place < layout.header.size(); ++place) {
      const std::string& title = layout.header[place];
      const auto same = [&](const std::string& other) { return lower_case(other) == lower_case(title); };
      if (std::find(layout.places.begin(), layout.places.end(), place) == layout.places.end()) {
        if (!title.empty()) unknown.append(unknown.empty() ? "" : ", ").append(in_quotes(title));
      } else if (std::count_if(layout.header.begin(), layout.header.end(), same) > 1) {
        return refuse("two of its columns are called " + in_quotes(title), "keep one");
      }
    }
    if (!unknown.empty())
      log_.assume("These columns are not read: " + shortened(unknown, 400) +
                  "; docs/inputs.md names those that are.");
    return {};
  }

  /// Where commas are decimal marks, and so cannot separate fields, points may group thousands.
  std::optional<double> plain_number(Row& row, Column column, double least, double most) const {
    if (row.text(column).empty() ||
        !row.take(column, read_number(row.text(column), table_.layout().separator == ';')))
      return std::nullopt;
    return row.number(column, least, most);
  }

  /// With a point for a decimal comma, as core/text.hpp wants it: "1,5 h".
  static std::string with_point(Row& row, Column column) {
    std::string text(row.text(column));
    const std::size_t digits = text.find_first_not_of("0123456789.,");
    if (const auto number = row.take(column, read_number(std::string_view(text).substr(0, digits))))
      text = fmt::format("{:f}{}", *number,
                         stripped(std::string_view(text).substr(std::min(digits, text.size()))));
    return text;
  }

  std::optional<Duration> span(Row& row, Column column, double most = most_run_seconds) {
    if (row.text(column).empty()) return std::nullopt;
    const auto unit = time_unit(row, column);
    if (row.is_number(column)) {
      if (!unit)
        log_.assume("Times without a unit are in seconds; a header such as \"runtime (min)\" changes that.");
      const double each = to_seconds(unit.value_or(1s));
      const auto number = plain_number(row, column, 0, most / each);
      return number ? std::optional(from_seconds(*number * each)) : std::nullopt;
    }
    if (row.text(column).find(':') != std::string_view::npos)
      return row.take(column, read_clock(row.text(column), unit == 1h || unit == 1min ? unit : std::nullopt));
    const auto parsed = parse_duration(with_point(row, column));
    if (parsed && to_seconds(*parsed) <= most) return *parsed;
    row.fault(column);
    return std::nullopt;
  }

  std::optional<Time> moment(Row& row, Column column) {
    if (row.text(column).empty()) return std::nullopt;
    if (!row.is_number(column) && row.is_date(column)) {
      saw_date_ = true;
      return row.date(column);
    }
    auto since = read_time_of_day(row.text(column));
    if (!since) since = span(row, column, most_log_seconds);
    if (!since) return std::nullopt;
    saw_number_ = true;
    // A spreadsheet counts days from 1900, so these are the years 2000 to 2064.
    const bool may_be_day =
        row.is_number(column) && row.unit(column).empty() && *since > 36'525s && *since < 60'000s;
    saw_other_number_ |= !may_be_day;
    saw_day_fraction_ |= may_be_day && *since % 100ms != 0s;
    return Time{*since};
  }

  std::optional<Cores> cores_of(Row& row, Column column) const {
    if (row.text(column).empty()) return std::nullopt;
    const auto written = row.is_number(column)
                             ? to_cores(plain_number(row, column, 0, core_count(most_cores)).value_or(0))
                             : parse_cores(with_point(row, column)).value_or(Cores{});
    if (written == Cores{}) row.fault(column);
    return in_steps(written);
  }

  std::optional<Bytes> memory_of(Row& row) {
    if (row.text(memory).empty()) return std::nullopt;
    if (!row.is_number(memory)) {
      const auto size = parse_bytes(with_point(row, memory));
      if (!size) row.fault(memory);
      return size.value_or(Bytes{});
    }
    const auto unit = parse_bytes(fmt::format("1{}", row.unit(memory)));
    if (!unit) log_.assume("Memory without a unit is in GiB; a header such as \"memory (MB)\" changes that.");
    if (!unit && read_number(row.text(memory)).value_or(0) > most_bare_gibibytes)
      row.fault(memory,
                {"gigabytes, megabytes or bytes", "name the unit in the header, like \"memory (MB)\""});
    const Bytes each = unit.value_or(1_GiB);
    return each * plain_number(row, memory, 0, most_memory / each).value_or(0);
  }

  static std::optional<double> parallel_of(Row& row) {
    std::string_view text = row.text(parallel);
    if (text.empty()) return std::nullopt;
    const bool in_percent =
        text.ends_with('%') || row.unit(parallel) == "%" || row.unit(parallel) == "percent";
    if (text.ends_with('%')) text = stripped(text.substr(0, text.size() - 1));
    const double share = row.take(parallel, read_number(text)).value_or(0) / (in_percent ? 100 : 1);
    if (share < 0 || share > 1) row.fault(parallel);
    return share;
  }

  std::optional<Time> deadline_of(Row& row, Time arrived) {
    if (const auto allowed = span(row, due_in)) return arrived + *allowed;
    if (row.text(deadline).empty()) return std::nullopt;
    const bool is_plain = row.is_number(deadline) || read_time_of_day(row.text(deadline));
    if (is_plain ? saw_date_ : !row.is_date(deadline)) return arrived + span(row, deadline).value_or(0s);
    if (is_plain)
      log_.assume("A deadline is on the same clock as the arrival; a column \"due in\" would count from it.");
    const auto due = moment(row, deadline);
    if (is_plain && due && *due <= arrived)
      row.fault(deadline, {"a time before the arrival, or a time allowed",
                           "for a time allowed, call the column \"due in\""});
    return due;
  }

  LoggedTask task_of(Row& row) {
    const auto request = cores_of(row, cores);
    if (!request) log_.assume("A row without cores asks for 1.");
    LoggedTask task{.count = static_cast<std::uint32_t>(row.whole_number(count, 1, 1e6).value_or(1)),
                    .cores = request.value_or(1_cores),
                    .memory = memory_of(row),
                    .estimate = span(row, estimate),
                    .ceiling = cores_of(row, max_cores),
                    .parallel = parallel_of(row)};
    if (task.memory == Bytes{}) task.memory.reset();
    task.max_cores = task.ceiling;
    if (task.ceiling && *task.ceiling < task.cores) row.fault(max_cores);
    return task;
  }

  Table::Verdict read_job(Row& row) {
    const auto started = moment(row, start);
    const auto submitted = moment(row, arrival);
    if (!row.has(arrival) && !row.has(start))
      log_.assume("There is no column \"arrival\", so all jobs arrive together.");
    else if (!submitted && !started)
      return "it has no arrival";
    LoggedJob job{
        .name = row.text(name).empty() ? fmt::format("line-{}", table_.line()) : std::string(row.text(name)),
        .arrival = submitted.value_or(started.value_or(Time{})),
        .tasks = {task_of(row)}};
    job.waited = std::max(Duration{}, started.value_or(job.arrival) - job.arrival);
    auto length = span(row, runtime);
    if (const auto ended = length ? std::nullopt : moment(row, end))
      length = *ended - job.arrival - job.waited;
    if (!length) return "it has no run time";
    if (*length < 0s) return "it ends before it starts";
    if (to_seconds(*length) > most_run_seconds) row.fault(end);
    job.tasks.front().runtime = *length;

    const std::string word = lower_case(row.text(kind).substr(0, row.text(kind).find_last_not_of('.') + 1));
    if (word == "service")
      job.kind = JobKind::service;
    else if (word == "batch" || word.empty())
      job.deadline = deadline_of(row, job.arrival);
    else
      row.fault(kind);
    if (!row.faulty()) log_.add(std::move(job));
    return Table::used;
  }

  Table& table_;
  Log& log_;
  bool saw_date_ = false;
  bool saw_number_ = false;
  bool saw_day_fraction_ = false;
  bool saw_other_number_ = false;
};

}  // namespace

const TableFormat spreadsheet_format{
    .name = "CSV table of jobs",
    .columns = columns,
    .is_header = is_header,
    .is_row = is_row,
    .read = [](Table& table, Log& log) { return SheetReader(table, log).read(); }};

}  // namespace wattle::sim
