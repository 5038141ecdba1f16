#include "report/savings_timelines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/charts.hpp"
#include "report/html.hpp"
#include "report/savings_summary.hpp"

namespace wattle::report {
namespace {

/// No two share both, and the subject and the first baseline have the plainest.
constexpr std::array<std::pair<Ink, Stroke>, 7> pens{{{Ink::green, Stroke::bold},
                                                      {Ink::grey, Stroke::solid},
                                                      {Ink::amber, Stroke::dashed},
                                                      {Ink::blue, Stroke::dotted},
                                                      {Ink::plum, Stroke::chained},
                                                      {Ink::red, Stroke::dashed},
                                                      {Ink::sky, Stroke::solid}}};

struct State {
  std::string_view name;
  Ink ink;
  double FleetStep::*hosts;
};

constexpr std::array states{
    State{"working", Ink::green, &FleetStep::working}, State{"idle", Ink::amber, &FleetStep::idle},
    State{"switching", Ink::plum, &FleetStep::switching}, State{"asleep", Ink::sky, &FleetStep::asleep},
    State{"off", Ink::pale, &FleetStep::off}};

/// The policies that are drawn: the subject, its baselines, then others while there are pens.
struct Drawn {
  explicit Drawn(const SavingsPage& page) {
    const auto add = [&](std::size_t index) {
      const PolicyOutcome& policy = page.policies.at(index);
      if (!policy.steps.empty() && std::ranges::find(policies, &policy) == policies.end())
        policies.push_back(&policy);
    };
    add(page.subject);
    for (const Saving& saving : page.savings) add(saving.baseline);
    for (std::size_t index = 0; index < page.policies.size(); ++index) add(index);

    if (page.seeds > 1) note += fmt::format(" From the first of {}.", counted(page.seeds, "seed"));
    if (policies.size() > pens.size()) {
      note += fmt::format(" {} of the {} policies are drawn.", pens.size(), page.policies.size());
      policies.resize(pens.size());
    }
    for (const PolicyOutcome* policy : policies) span = std::max(span, policy->span);
  }

  std::vector<const PolicyOutcome*> policies;
  Duration span{};
  std::string note;
};

template <class Value>
Series series_of(const PolicyOutcome& policy, std::string_view name, Ink ink, Value value_of) {
  Series series{.name = std::string(name), .ink = ink, .step = policy.step, .span = policy.span};
  for (const FleetStep& step : policy.steps) series.values.push_back(value_of(step));
  return series;
}

double mean_over_time(const Series& series) {
  if (series.span <= Duration::zero()) return series.values.front();
  double sum = 0;
  Duration left = series.span;
  for (const double value : series.values) {
    const Duration length = std::min(series.step, left);
    sum += value * to_seconds(length);
    left -= length;
  }
  return sum / to_seconds(series.span);
}

TimeChart hosts_chart(const PolicyOutcome& policy, Duration span) {
  TimeChart chart{.time = time_axis(span),
                  .description = fmt::format("Hosts under {}, on average:", quoted_name(policy))};
  double fleet = 0;
  for (const State& state : states) {
    const Series& series = chart.series.emplace_back(
        series_of(policy, state.name, state.ink, [&](const FleetStep& step) { return step.*state.hosts; }));
    fleet += series.values.front();
    chart.description += fmt::format(" {} {},", grouped(mean_over_time(series), 1), state.name);
  }
  chart.description.back() = '.';
  chart.value = count_axis(fleet);
  return chart;
}

}  // namespace

std::string power_section(const SavingsPage& page) {
  const Drawn drawn(page);
  if (drawn.policies.empty()) return {};
  TimeChart chart{.time = time_axis(drawn.span),
                  .description = fmt::format("Power over {}.", figure(drawn.span))};
  Watts highest;
  for (const PolicyOutcome* policy : drawn.policies) {
    const auto [ink, stroke] = pens.at(chart.series.size());
    Series series =
        series_of(*policy, policy->name, ink, [](const FleetStep& step) { return step.power.value; });
    series.stroke = stroke;
    const Watts peak{std::ranges::max(series.values)};
    highest = std::max(highest, peak);
    chart.description += fmt::format(" {}: {} on average, {} at most.", quoted_name(*policy),
                                     figure(Watts{mean_over_time(series)}), figure(peak));
    chart.series.push_back(std::move(series));
  }
  chart.value = value_axis(0, highest.value, Scale::of(highest));
  return section("Power over time",
                 "What the whole cluster draws. The area under a line is its energy." + drawn.note,
                 line_chart(chart));
}

std::string hosts_section(const SavingsPage& page) {
  const Drawn drawn(page);
  if (drawn.policies.empty()) return {};
  std::string panels;
  for (const PolicyOutcome* policy : drawn.policies)
    panels += stacked_chart(hosts_chart(*policy, drawn.span), page.policies.size() > 1 ? policy->name : "");

  std::vector<Series> keys;
  for (const State& state : states) {
    const auto is_in_it = [&](const FleetStep& step) { return step.*state.hosts > 0; };
    if (std::ranges::any_of(drawn.policies,
                            [&](const auto* policy) { return std::ranges::any_of(policy->steps, is_in_it); }))
      keys.push_back({.name = std::string(state.name), .ink = state.ink});
  }
  return section("Hosts by state",
                 "An idle host is on and has nothing to run. A switching one is on its way up or down.",
                 fmt::format("{}<div class='panels'>\n{}</div>\n", stack_legend(keys), panels));
}

}  // namespace wattle::report
