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

template <class Value>
Series series_of(const PolicyOutcome& policy, std::string_view name, Ink ink, Value value_of) {
  Series series{.name = std::string(name), .ink = ink, .step = policy.step, .span = policy.span};
  for (const FleetStep& step : policy.steps) series.values.push_back(value_of(step));
  if (policy.rest) series.rest = value_of(*policy.rest);
  return series;
}

/// What both sections draw: the subject, its baselines, then other policies while there are pens.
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
    left_out = policies.size() > pens.size();
    if (left_out) policies.resize(pens.size());

    for (const PolicyOutcome* policy : policies) {
      const auto [ink, stroke] = pens.at(power.size());
      power.push_back(
          series_of(*policy, policy->name, ink, [](const FleetStep& step) { return step.power.value; }));
      power.back().stroke = stroke;
      span = std::max(span, policy->span);
    }
    window = legible_step(power);
  }

  [[nodiscard]] Series calmed(const Series& series) const {
    return window ? series.in_steps_of(*window) : series;
  }

  std::vector<const PolicyOutcome*> policies;
  bool left_out = false;
  std::vector<Series> power;
  Duration span{};
  std::optional<Duration> window;
};

std::string power_note(const SavingsPage& page, const Drawn& drawn) {
  std::string note = "What the whole cluster draws";
  if (drawn.window) {
    Scale whole = Scale::of(*drawn.window);
    whole.decimals = 0;
    note += ", as means over " + whole.text(to_seconds(*drawn.window));
  }
  note += '.';
  if (page.seeds > 1) note += fmt::format(" From the first of {}.", counted(page.seeds, "seed"));
  if (drawn.left_out)
    note += fmt::format(" {} of the {} policies are drawn.", pens.size(), page.policies.size());
  // A gap of less than this is too small to see.
  const auto stops_short = [&](const Series& series) {
    return series.span < drawn.span * 0.995 && !series.rest;
  };
  if (std::ranges::any_of(drawn.power, stops_short)) note += " Each line ends where its run does.";
  return note;
}

TimeChart hosts_chart(const PolicyOutcome& policy, const Drawn& drawn) {
  TimeChart chart{.time = time_axis(drawn.span),
                  .description = fmt::format("Hosts under {}, on average:", quoted_name(policy))};
  double fleet = 0;
  for (const State& state : states) {
    const Series series =
        series_of(policy, state.name, state.ink, [&](const FleetStep& step) { return step.*state.hosts; });
    fleet += series.values.front();
    chart.description += fmt::format(" {} {},", grouped(series.mean({}, series.span), 1), state.name);
    chart.series.push_back(drawn.calmed(series));
  }
  chart.description.back() = '.';
  chart.value = count_axis(fleet);
  return chart;
}

bool ever_has(const PolicyOutcome& policy, const State& state) {
  const auto has = [&](const FleetStep& step) { return step.*state.hosts > 0; };
  return std::ranges::any_of(policy.steps, has) || (policy.rest && has(*policy.rest));
}

}  // namespace

std::string power_section(const SavingsPage& page) {
  const Drawn drawn(page);
  if (drawn.policies.empty()) return {};
  TimeChart chart{.time = time_axis(drawn.span),
                  .description = fmt::format("Power over {}.", figure(drawn.span))};
  Watts highest;
  for (const Series& series : drawn.power) {
    Watts peak;
    for (const double watts : chart.series.emplace_back(drawn.calmed(series)).values)
      peak = std::max(peak, Watts{watts});
    highest = std::max({highest, peak, Watts{series.rest.value_or(0)}});
    chart.description += fmt::format(" “{}”: {} on average, {} at most.", series.name,
                                     figure(Watts{series.mean({}, series.span)}), figure(peak));
  }
  chart.value = value_axis(0, highest.value, Scale::of(highest));
  return section("Power over time", power_note(page, drawn), line_chart(chart));
}

std::string hosts_section(const SavingsPage& page) {
  const Drawn drawn(page);
  if (drawn.policies.empty()) return {};
  std::string panels;
  for (const PolicyOutcome* policy : drawn.policies)
    panels += stacked_chart(hosts_chart(*policy, drawn), page.policies.size() > 1 ? policy->name : "");

  std::vector<Series> keys;
  for (const State& state : states) {
    if (std::ranges::any_of(drawn.policies, [&](const auto* policy) { return ever_has(*policy, state); }))
      keys.push_back({.name = std::string(state.name), .ink = state.ink});
  }
  return section("Hosts by state",
                 "An idle host is on and has nothing to run. A switching one is on its way up or down.",
                 fmt::format("{}<div class='panels'>\n{}</div>\n", stack_legend(keys), panels));
}

}  // namespace wattle::report
