#include "cli/study/as_page.hpp"

#include <fmt/core.h>

#include "cli/study/findings.hpp"
#include "cli/study/measures.hpp"
#include "cli/study/wording.hpp"
#include "core/version.hpp"
#include "report/savings_page.hpp"

namespace wattle::study {
namespace {

using report::Figure;

Figure<double> plain(const Estimate& estimate) { return {estimate.mean, estimate.margin.value_or(0)}; }

Figure<Joules> energy(const Estimate& in_kwh) {
  return {{in_kwh.mean * joules_per_kwh}, {in_kwh.margin.value_or(0) * joules_per_kwh}};
}

Figure<Duration> time(const Estimate& seconds) {
  return {from_seconds(seconds.mean), from_seconds(seconds.margin.value_or(0))};
}

report::FleetStep step_of(const sim::Moment& moment) {
  return {moment.power, moment.working, moment.idle, moment.switching, moment.asleep, moment.off};
}

/// Carries the run's timeline on to `span` with the fleet at rest, as its energy is counted.
void rest_until(report::PolicyOutcome& outcome, const Trial& trial, Duration span) {
  if (outcome.steps.empty() || span <= outcome.span) return;
  const sim::RunResult& result = trial.runs.front()->result;
  report::FleetStep& last = outcome.steps.back();
  report::FleetStep rest{.power = result.resting_power,
                         .idle = static_cast<double>(result.power_ons - result.power_offs)};
  const double down = static_cast<double>(trial.world->hosts) - rest.idle;
  rest.off = trial.variant.settings.idle == "sleep" ? std::min(last.off, down) : down;
  rest.asleep = down - rest.off;

  const Duration last_began = outcome.step * (std::ssize(outcome.steps) - 1);
  const double played =
      to_seconds(outcome.span - last_began) / to_seconds(std::min(outcome.step, span - last_began));
  last.power = {std::lerp(rest.power.value, last.power.value, played)};
  using Step = report::FleetStep;
  for (const auto state : {&Step::working, &Step::idle, &Step::switching, &Step::asleep, &Step::off})
    last.*state = std::lerp(rest.*state, last.*state, played);
  // A run of seconds beside one of days would need too many steps; its line then ends early.
  constexpr Duration::rep most_steps = 20'000;
  outcome.span = std::min(span, outcome.step * most_steps);
  outcome.steps.resize((outcome.span + outcome.step - 1us) / outcome.step, rest);
}

report::PolicyOutcome outcome_of(const Trial& trial, const Standing& standing) {
  const sim::RunResult& first = trial.runs.front()->result;
  report::PolicyOutcome outcome{.name = trial.name,
                                .detail = describe_policies(trial.variant),
                                .energy = energy(standing.energy_kwh),
                                .cost = plain(standing.cost),
                                .late_share = plain(standing.service.at("late_share")),
                                .rejected_share = plain(standing.service.at("rejected_share")),
                                .mean_wait = time(standing.service.at("mean_wait_seconds")),
                                .p95_wait = time(standing.service.at("p95_wait_seconds")),
                                .moves = plain(standing.service.at("moves")),
                                .power_cycles = plain(standing.service.at("power_offs")),
                                .span = first.span,
                                .step = first.timeline.step};
  for (const sim::Moment& moment : first.timeline.moments) outcome.steps.push_back(step_of(moment));
  return outcome;
}

}  // namespace

std::string comparison_html(const Plan& plan, const Comparison& comparison) {
  const Findings findings = find(plan, comparison);
  report::SavingsPage page{.input = comparison.input().name,
                           .facts = facts_of(comparison.policies.back(), findings.standings.back()),
                           .seeds = findings.depends_on_seed ? plan.seeds.size() : 1,
                           .subject = std::min(comparison.baselines, comparison.policies.size() - 1),
                           .split_method = std::string(split_method),
                           .currency = plan.currency_sign(),
                           .warnings = findings.warnings,
                           .assumptions = findings.assumptions,
                           .made_by = fmt::format("wattle {}", version())};
  page.assumptions.push_back(span_sentence(findings));
  page.assumptions.push_back(
      fmt::format("Guard rails: {}.", describe_rails(comparison.policies[page.subject].variant)));
  Duration longest{};
  for (const Trial& policy : comparison.policies)
    longest = std::max(longest, policy.runs.front()->result.span);
  for (const Standing& standing : findings.standings) {
    const Trial& policy = comparison.policies[page.policies.size()];
    rest_until(page.policies.emplace_back(outcome_of(policy, standing)), policy, longest);
  }
  for (const Saving& saving : findings.standings[page.subject].savings)
    page.savings.push_back({page.savings.size(), energy(saving.kwh)});
  for (const Saving& part : findings.split)
    page.split.push_back({comparison.steps[page.split.size()].name, energy(part.kwh)});
  for (const auto& [reason, rows] : comparison.input().skipped)
    page.skipped.push_back({reason, rows.count, rows.first_line});
  return report::to_html(page);
}

}  // namespace wattle::study
