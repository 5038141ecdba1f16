#include "cli/study/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/study/measures.hpp"

namespace wattle::study {
namespace {

using Samples = std::vector<double>;  // One for each seed.

void add_once(std::vector<std::string>& sentences, const std::string& sentence) {
  if (std::find(sentences.begin(), sentences.end(), sentence) == sentences.end())
    sentences.push_back(sentence);
}

using Spans = std::vector<Duration>;  // The same.

Spans to_end_of(const Trial& trial, Spans spans) {
  for (std::size_t seed = 0; seed < spans.size(); ++seed)
    spans[seed] = std::max(spans[seed], trial.runs[seed]->result.span);
  return spans;
}

// A second baseline is left out: while its last hosts wait to go off, all of the first's would idle, and that
// would flatter every saving against the first.
Spans common_spans(const Comparison& comparison, std::size_t seeds) {
  Spans spans = to_end_of(comparison.policies.front(), Spans(seeds));
  for (const Trial& policy : std::span(comparison.policies).subspan(comparison.baselines))
    spans = to_end_of(policy, spans);
  for (const Trial& step : comparison.steps) spans = to_end_of(step, spans);
  return spans;
}

Samples energies_of(const Trial& trial, const Spans& spans) {
  Samples energies(spans.size());
  for (std::size_t seed = 0; seed < spans.size(); ++seed)
    energies[seed] = kwh(energy_until(trial.runs[seed]->result, spans[seed]));
  return energies;
}

Saving saving_between(const Samples& before, const Samples& after, const Samples& whole) {
  Samples saved;
  Samples shares;
  for (std::size_t seed = 0; seed < before.size(); ++seed) {
    saved.push_back(before[seed] - after[seed]);
    shares.push_back(whole[seed] > 0 ? saved.back() / whole[seed] : 0);
  }
  return {estimate_mean(saved), estimate_mean(shares)};
}

Standing standing_of(const Trial& trial, const Spans& spans, const Terms& terms) {
  Samples costs;
  Samples grams;
  for (std::size_t seed = 0; seed < spans.size(); ++seed) {
    costs.push_back(terms.cost_of(trial.runs[seed]->result, spans[seed]));
    if (const auto emitted = terms.grams_of(trial.runs[seed]->result, spans[seed])) grams.push_back(*emitted);
  }
  Standing standing{.energy_kwh = estimate_mean(energies_of(trial, spans)), .cost = estimate_mean(costs)};
  if (!grams.empty()) standing.co2e_grams = estimate_mean(grams);
  for (const Measure& measure : service_measures()) {
    Samples samples;
    for (const auto& run : trial.runs) samples.push_back(measure.of(run->result));
    standing.service[measure.name] = estimate_mean(samples);
  }
  return standing;
}

/// Work that is not done costs no energy, so a saving is only as good as the work done on both sides.
void warn_of_unequal_work(const Comparison& comparison, std::size_t policy, Findings& findings) {
  constexpr double negligible = 0.0005;
  constexpr std::pair<std::string_view, std::string_view> shortfalls[] = {
      {"rejected_work_share", "rejects {:.2f}% of the work"},
      {"unmet_demand", "leaves {:.2f}% of the services' demand unmet"}};
  const Standing& standing = findings.standings[policy];
  for (const auto& [measure, wording] : shortfalls) {
    for (std::size_t baseline = 0; baseline < standing.savings.size(); ++baseline) {
      const double own = standing.service.at(measure).mean;
      const double other = findings.standings[baseline].service.at(measure).mean;
      if (own <= other + negligible || standing.savings[baseline].kwh.mean <= 0) continue;
      findings.warnings.push_back(
          fmt::format(R"("{}" {}, against {:.2f}% for "{}": part of its saving is work not done.)",
                      comparison.policies[policy].name, fmt::format(fmt::runtime(wording), 100 * own),
                      100 * other, comparison.policies[baseline].name));
      break;
    }
  }
}

void warn_of_gaps(const Trial& trial, const Spans& spans, const Terms& terms, Findings& findings) {
  for (std::size_t seed = 0; seed < spans.size(); ++seed) {
    const std::vector<std::string> gaps = terms.gaps_in(trial.runs[seed]->result, spans[seed]);
    for (const std::string& gap : gaps)
      findings.warnings.push_back(fmt::format(R"("{}": {})", trial.name, gap));
    if (!gaps.empty()) return;
  }
}

/// Of options that would otherwise pass unseen, as they hold for some policies only.
void add_reach_of_options(const Comparison& comparison, std::vector<std::string>& sentences) {
  for (const Trial& policy : comparison.policies) {
    for (const auto& file : policy.variant.model_files) {
      const auto uses_it = [&](const Trial& any) {
        return any.variant.settings.placement.starts_with(file.first) ||
               any.variant.settings.migration == file.first;
      };
      if (std::ranges::none_of(comparison.policies, uses_it))
        add_once(sentences,
                 fmt::format("No policy here uses the model for {0}; --placement {0} does.", file.first));
    }
    if (const std::uint32_t percent = policy.variant.settings.overcommit_percent; percent > 0)
      add_once(sentences,
               fmt::format("Overcommit lets a host lack {}% of its requested cores, under any placement but "
                           "the planner, and in baselines too; `slav` in --json is what was lacking.",
                           percent));
  }
}

}  // namespace

Findings find(const Plan& plan, const Comparison& comparison) {
  const Spans spans = common_spans(comparison, plan.seeds.size());
  Samples seconds(spans.size());
  std::transform(spans.begin(), spans.end(), seconds.begin(), to_seconds);
  Findings findings{.span_seconds = estimate_mean(seconds), .assumptions = assumptions_of(plan, comparison)};

  for (const Trial& policy : comparison.policies) {
    const std::size_t index = findings.standings.size();
    const Spans own_spans = to_end_of(policy, spans);
    if (own_spans != spans) findings.ends_later = policy.name;
    Standing& standing = findings.standings.emplace_back(standing_of(policy, own_spans, plan.terms));
    for (const Trial& baseline :
         std::span(comparison.policies).first(index < comparison.baselines ? 0 : comparison.baselines)) {
      const Spans both = to_end_of(baseline, spans);
      const Samples before = energies_of(baseline, both);
      standing.savings.push_back(saving_between(before, energies_of(policy, both), before));
    }
    findings.depends_on_seed |= policy.depends_on_seed;
    warn_of_unequal_work(comparison, index, findings);
    warn_of_gaps(policy, own_spans, plan.terms, findings);
    for (const auto& run : policy.runs) {
      if (run->warnings.empty()) continue;
      for (const std::string& warning : run->warnings) add_once(findings.warnings, warning);
      break;
    }
  }

  const Samples whole = energies_of(comparison.policies.front(), spans);
  Samples before = whole;
  for (const Trial& step : comparison.steps) {
    Samples after = energies_of(step, spans);
    findings.split.push_back(saving_between(before, after, whole));
    before = std::move(after);
  }
  return findings;
}

std::vector<std::string> warnings_of(const Plan& plan, const Run& run) {
  std::vector<std::string> warnings = run.warnings;
  for (std::string& gap : plan.terms.gaps_in(run.result, run.result.span)) warnings.push_back(std::move(gap));
  return warnings;
}

std::vector<std::string> assumptions_of(const Plan& plan, const Comparison& comparison) {
  std::vector<std::string> assumptions;
  for (const Trial& policy : comparison.policies)
    for (const std::string& sentence : policy.world->assumptions) add_once(assumptions, sentence);
  add_reach_of_options(comparison, assumptions);
  assumptions.emplace_back(
      "Power consent is assumed for every host. A real host stays on until its operator allows otherwise.");
  assumptions.emplace_back(
      "Energy is modelled from the hosts' power curves, not measured, and leaves out cooling.");
  for (std::string& sentence : plan.terms.assumptions()) assumptions.push_back(std::move(sentence));
  return assumptions;
}

}  // namespace wattle::study
