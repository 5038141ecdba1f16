#include "report/energy_charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "report/charts.hpp"
#include "report/energy_words.hpp"
#include "report/html.hpp"

namespace wattle::report {
namespace {

using Values = std::vector<double>;

std::vector<Series> energy_series() {
  return {{.name = "idle", .ink = Ink::grey},
          {.name = "system", .ink = Ink::sky},
          {.name = "containers", .ink = Ink::green}};
}
Values values_of(const Parts& parts) {
  return {parts.idle.value, parts.system.value, parts.containers.value};
}

std::vector<Series> time_series() {
  return {{.name = "on and in use", .ink = Ink::green},
          {.name = "on, but could be off", .ink = Ink::amber},
          {.name = "off", .ink = Ink::sky}};
}
Values values_of(Duration observed, Duration could_be_off, Duration off) {
  return {to_seconds(observed - could_be_off), to_seconds(could_be_off), to_seconds(off)};
}

bool has_record(const HistoryStep& step) {
  return step.observed + step.off > Duration{} || !step.energy.empty();
}

/// From the first record to the last. A stretch that the timeline skips becomes an empty step.
std::vector<HistoryStep> recorded_steps(const EnergyReport& report) {
  std::vector<HistoryStep> steps;
  for (HistoryStep step : report.timeline) {
    const Time until = std::min(step.start + step.length, report.to);
    step.start = std::max(step.start, report.from);
    step.length = until - step.start;
    if (!has_record(step) || step.length <= Duration{}) continue;
    if (const Time end = steps.empty() ? step.start : steps.back().start + steps.back().length;
        end < step.start)
      steps.push_back({.start = end, .length = step.start - end});
    steps.push_back(std::move(step));
  }
  return steps;
}

std::optional<Parts> parts_of(const HistoryStep& step, EnergyScope scope) {
  std::optional<Parts> parts;
  for (const HostEnergy& sum : step.energy)
    if (sum.scope == scope) parts = parts.value_or(Parts{}) += {sum.containers, sum.system, sum.idle};
  // With every host off there is no reading, and none is missing.
  if (!parts && step.off > Duration{} && step.observed == Duration{}) return Parts{};
  return parts;
}

/// Steps differ in length, so amounts are drawn as rates: so much for each `unit` of time.
Pile pile_of(const HistoryStep& step, Time origin, Values amounts, Duration unit, std::string_view words) {
  for (double& amount : amounts) amount *= to_seconds(unit) / to_seconds(step.length);
  return {to_seconds(step.start - origin), to_seconds(step.start + step.length - origin), std::move(amounts),
          fmt::format("{} from {}: {}", span_words(step.length), minute_of(step.start), words)};
}

double tallest(std::span<const Pile> piles) {
  double most = 0;
  for (const Pile& pile : piles)
    most = std::max(most, std::accumulate(pile.values.begin(), pile.values.end(), 0.0));
  return most;
}

Axis axis_of(std::span<const HistoryStep> steps) {
  return calendar_axis(steps.front().start, steps.back().start + steps.back().length);
}

std::string bar(const Values& values, std::span<const Series> series, double longest) {
  std::string html = "<span class='bar' aria-hidden='true'>";
  for (std::size_t part = 0; part < values.size(); ++part) {
    if (values[part] <= 0 || longest <= 0) continue;
    html += fmt::format("<i class='{}' style='width:{:.2f}%'></i>", name_of(series[part].ink),
                        100 * values[part] / longest);
  }
  return html + "</span>";
}

}  // namespace

std::string energy_over_time(const EnergyReport& report, EnergyScope scope) {
  const std::vector<HistoryStep> steps = recorded_steps(report);
  if (steps.empty()) return {};
  const bool daily = steps[steps.size() / 2].length >= 24h;
  std::vector<Pile> piles;
  for (const HistoryStep& step : steps) {
    const std::optional<Parts> parts = parts_of(step, scope);
    const auto worth = std::ranges::find(step.worth, scope, &ScopeWorth::scope);
    const std::string words =
        parts ? fmt::format("{}; containers {}, system {}, idle {}",
                            worth_of(parts->total(), worth != step.worth.end() ? worth->total() : Worth{},
                                     report.request.rates),
                            figure(parts->containers), figure(parts->system), figure(parts->idle))
              : "no reading";
    piles.push_back(pile_of(step, steps.front().start, parts ? values_of(*parts) : Values{},
                            daily ? Duration(24h) : Duration(1s), words));
  }
  const double most = tallest(piles);
  const std::string_view what = daily ? "Mean energy a day" : "Mean power";
  const TimeChart chart{
      .time = axis_of(steps),
      .value = value_axis(0, most, daily ? Scale::of(Joules{most}) : Scale::of(Watts{most})),
      .series = energy_series(),
      .description =
          fmt::format("{} by part, up to {}", what, daily ? figure(Joules{most}) : figure(Watts{most}))};
  return section(
      fmt::format("Energy over time{}",
                  report.ledgers.size() > 1 ? fmt::format(": {}", scope_words(scope)) : ""),
      fmt::format("{}. Idle is the cost of being on at all; system is work outside containers.", what),
      pile_chart(chart, piles));
}

std::string hosts_over_time(const EnergyReport& report) {
  const std::vector<HistoryStep> steps = recorded_steps(report);
  if (steps.empty()) return {};
  std::vector<Pile> piles;
  for (const HistoryStep& step : steps) {
    const std::string words = fmt::format("on {}, of which could be off {}; off {}", hours_of(step.observed),
                                          hours_of(step.could_be_off), hours_of(step.off));
    const bool known = has_record(step);
    piles.push_back(pile_of(step, steps.front().start,
                            known ? values_of(step.observed, step.could_be_off, step.off) : Values{}, 1s,
                            known ? words : "no reading"));
  }
  const bool single = report.hosts.size() == 1;
  const TimeChart chart{.time = axis_of(steps),
                        .value = single ? Axis{.ticks{{0, "0"}, {0.5, "50%"}, {1, "100%"}}}
                                        : count_axis(static_cast<double>(report.hosts.size())),
                        .series = time_series(),
                        .description = "Hosts in use, on without need, and off, over time"};
  return fmt::format("<div class='low'>\n{}</div>\n", pile_chart(chart, piles));
}

std::string parts_bar(const Parts& parts, Joules longest) {
  return bar(values_of(parts), energy_series(), longest.value);
}

std::string time_bar(const HostHistory& host, Duration longest) {
  return bar(values_of(host.observed, host.could_be_off, host.off), time_series(), to_seconds(longest));
}

}  // namespace wattle::report
