#include "cli/audit/cluster_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

using report::Align;

constexpr std::size_t widest_name = 28;
// An agent samples each second, so a report's counters are up to that much older than the report.
constexpr Duration most_sample_lag = 1500ms;
constexpr Duration least_span = 500ms;

std::string figure(const Json& value, int places) {
  return value.is_null() ? "-" : fmt::format("{:.{}f}", value.get<double>(), places);
}

std::string watts_of(const Json& value) { return figure(value, value.is_null() || value < 100 ? 1 : 0); }

std::string meter_of(const Json& row) {
  if (row.at("watts").is_null()) return "-";
  return cell(row.at("energy_source")) + '/' + cell(row.at("energy_scope"));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t sum_of(const Json& counts) {
  std::size_t sum = 0;
  for (const Json& count : counts) sum += count.get<std::size_t>();
  return sum;
}

// "3 on, 1 off"
std::string by_state(const Json& counts, std::initializer_list<std::string_view> also_when_none) {
  std::vector<std::string> parts;
  for (const auto& entry : counts.items()) {
    if (entry.value() != 0 || is_among(entry.key(), also_when_none))
      parts.push_back(cell(entry.value()) + ' ' + printable(entry.key()));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Each source and scope has a line of its own, and they are never added.
std::string power_lines(const Json& frame) {
  std::vector<std::string> lines;
  for (const Json& sum : frame.at("power")) {
    lines.push_back(fmt::format("{} W on {} ({}, {})", watts_of(sum.at("watts")),
                                counted(sum.at("hosts"), "host"), cell(sum.at("source")),
                                sum.at("scope") == "cpu" ? "CPU only" : "whole host"));
  }
  if (const std::size_t missing = frame.at("hosts_without_reading"); missing > 0)
    lines.push_back("no reading from " + counted(missing, "host"));
  if (lines.empty()) lines.emplace_back("no reading");
  if (const Json& cap = frame.at("power_cap_watts"); !cap.is_null())
    lines.back() += fmt::format("; the cluster's cap is {} W", figure(cap, 0));
  return fmt::format("Power: {}\n", fmt::join(lines, "\n       "));
}

std::string heading(const Json& frame) {
  std::string_view mode = frame.at("mode") == "advise" ? "advise: wattle only says what it would do" : "act";
  if (frame.at("panic") == true) mode = "PANIC: nothing moves or goes off until `wattle resume`";
  const std::size_t moves = frame.at("moves_under_way");
  return fmt::format(
      "Mode:  {}\nHosts: {}\nJobs:  {}{}\n{}", mode, by_state(frame.at("hosts_by_state"), {"on", "off"}),
      by_state(frame.at("jobs_by_state"), {"running", "queued"}),
      moves > 0 ? fmt::format("; {} under way", counted(moves, "move")) : "", power_lines(frame));
}

std::vector<std::string> host_cells(const Json& host) {
  const bool joined = host.at("state") != "invited";
  return {shortened(cell(host.at("name")), widest_name),
          cell(host.at("state")),
          cell(host.at("tasks")),
          joined ? cell(host.at("cores_claimed")) + '/' + cell(host.at("cores")) : "-",
          watts_of(host.at("watts")),
          meter_of(host),
          cell(host.at("reason"))};
}

std::vector<std::string> task_cells(const Json& task) {
  const Json& move = task.at("move");
  return {cell(task.at("job")),
          shortened(cell(task.at("job_name")) + '/' + cell(task.at("name")), widest_name),
          shortened(cell(task.at("host")), widest_name),
          figure(task.at("limit_cores"), 2),
          figure(task.at("cores_used"), 2),
          watts_of(task.at("watts")),
          meter_of(task),
          move.is_null() ? cell(task.at("state"))
                         : fmt::format("{} -> {}: {}", cell(move.at("from")), cell(move.at("to")),
                                       cell(move.at("step")))};
}

struct Section {
  std::string_view noun;
  std::vector<report::Column> columns;
  std::vector<std::string> (*cells)(const Json&);
  const Json& rows;
  std::size_t in_all;

  /// An empty line and the titles.
  static constexpr std::size_t overhead = 2;

  [[nodiscard]] std::size_t lines_wanted() const { return in_all == 0 ? 0 : overhead + in_all; }

  [[nodiscard]] std::string render(std::size_t lines) const {
    if (in_all == 0 || lines <= overhead) return {};
    const std::size_t shown = std::min(rows.size(), lines >= lines_wanted() ? in_all : lines - overhead - 1);
    report::Table table(columns);
    for (std::size_t row = 0; row < shown; ++row) table.add(cells(rows[row]));
    const std::string rest = "and " + counted(in_all - shown, fmt::format("more {}", noun)) + '\n';
    return '\n' + table.render() + (shown < in_all ? rest : "");
  }
};

}  // namespace

ClusterView::Reading ClusterView::following(const Reading& before, Reading now) {
  const Duration reported = now.reported - before.reported;
  const Duration metered = now.metered - before.metered;
  // Its agent has started anew.
  if (reported < Duration::zero() || metered < Duration::zero() || now.cpu < before.cpu) return now;
  // The meter's time is that of the samples themselves, but it leaves out gaps in the readings.
  const Duration span = reported - metered <= most_sample_lag ? metered : reported;
  if (span < least_span) return before;
  now.cores = (now.cpu - before.cpu).value / to_seconds(span);
  if (before.energy && now.energy >= before.energy && metered >= least_span)
    now.watts = (*now.energy - *before.energy) / metered;
  return now;
}

void ClusterView::update(Json head, std::string_view row_lines) {
  frame_ = std::move(head);
  frame_["hosts"] = Json::array();
  frame_["tasks"] = Json::array();
  for (const std::string_view line : split(row_lines, '\n')) {
    if (line.empty()) continue;
    Json row = Json::parse(line);
    if (row.contains("host")) frame_["hosts"].push_back(std::move(row["host"]));
    if (row.contains("task")) frame_["tasks"].push_back(std::move(row["task"]));
  }

  const auto before = std::exchange(readings_, {});
  for (Json& task : frame_["tasks"]) {
    Reading reading;
    if (const Json& counters = task.at("counters"); !counters.is_null()) {
      reading = {.cpu = {counters.at("cpu_seconds")},
                 .reported = from_seconds(counters.at("reported_seconds")),
                 .metered = from_seconds(counters.at("metered_seconds"))};
      if (const Json& joules = counters.at("joules"); !joules.is_null()) reading.energy = Joules{joules};
      const std::uint64_t attempt = counters.at("attempt");
      if (const auto known = before.find(attempt); known != before.end())
        reading = following(known->second, reading);
      readings_[attempt] = reading;
    }
    task.erase("counters");
    task["cores_used"] = reading.cores ? Json(*reading.cores) : Json();
    task["watts"] = reading.watts ? Json(reading.watts->value) : Json();
  }
}

bool ClusterView::awaits_rates() const {
  return std::ranges::any_of(readings_, [](const auto& entry) { return !entry.second.cores; });
}

std::string ClusterView::as_text(Part part, std::optional<std::size_t> lines) const {
  const Section hosts{"host",
                      {{"HOST"},
                       {"STATE"},
                       {"TASKS", Align::right},
                       {"CORES", Align::right},
                       {"WATTS", Align::right},
                       {"METER"},
                       {"WHY"}},
                      host_cells,
                      frame_.at("hosts"),
                      part == Part::tasks ? 0 : sum_of(frame_.at("hosts_by_state"))};
  const Section tasks{"task",
                      {{"JOB", Align::right},
                       {"TASK"},
                       {"HOST"},
                       {"LIMIT", Align::right},
                       {"CPU", Align::right},
                       {"WATTS", Align::right},
                       {"METER"},
                       {"STATE"}},
                      task_cells,
                      frame_.at("tasks"),
                      part == Part::hosts ? 0 : frame_.at("tasks_on_hosts").get<std::size_t>()};

  const std::string text = heading(frame_);
  const auto used = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  const std::size_t room =
      lines ? *lines - std::min(*lines, used) : hosts.lines_wanted() + tasks.lines_wanted();
  // Each gets half, and what the other leaves of its own.
  const std::size_t for_hosts =
      std::min(hosts.lines_wanted(), room - std::min(tasks.lines_wanted(), room / 2));
  return text + hosts.render(for_hosts) + tasks.render(room - for_hosts);
}

}  // namespace wattle::cli
