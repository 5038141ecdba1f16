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

/// All hosts begin off, so those that were switched on once more than off are left idle.
report::FleetStep rest_of(const Trial& trial, const sim::RunResult& result) {
  report::FleetStep rest{.power = result.resting_power,
                         .idle = static_cast<double>(result.power_ons - result.power_offs)};
  rest.off = static_cast<double>(trial.world->hosts) - rest.idle;
  if (trial.variant.settings.idle == "sleep" && !result.timeline.moments.empty()) {
    rest.asleep = std::max(0.0, rest.off - result.timeline.moments.back().off);
    rest.off -= rest.asleep;
  }
  return rest;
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
                                .step = first.timeline.step,
                                .rest = rest_of(trial, first)};
  if (standing.co2e_grams) outcome.co2e_grams = plain(*standing.co2e_grams);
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
                           .currency = plan.terms.currency_sign(),
                           .warnings = findings.warnings,
                           .assumptions = findings.assumptions,
                           .made_by = fmt::format("wattle {}", version())};
  page.assumptions.push_back(span_sentence(findings));
  page.assumptions.push_back(
      fmt::format("Guard rails: {}.", describe_rails(comparison.policies[page.subject].variant)));
  for (const Standing& standing : findings.standings)
    page.policies.push_back(outcome_of(comparison.policies[page.policies.size()], standing));
  for (const Saving& saving : findings.standings[page.subject].savings)
    page.savings.push_back({page.savings.size(), energy(saving.kwh)});
  for (const Saving& part : findings.split)
    page.split.push_back({comparison.steps[page.split.size()].name, energy(part.kwh)});
  for (const auto& [reason, rows] : comparison.input().skipped)
    page.skipped.push_back({reason, rows.count, rows.first_line});
  return report::to_html(page);
}

}  // namespace wattle::study
