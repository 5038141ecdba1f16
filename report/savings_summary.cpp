#include "report/savings_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace wattle::report {
namespace {

/// A smaller share would be printed as zero.
constexpr double least_share = 0.0005;

double share_of(const SavingsPage& page, const Saving& saving) {
  const Joules whole = page.policies.at(saving.baseline).energy.mean;
  return whole > Joules{} ? saving.energy.mean / whole : 0;
}

Verdict judge(const SavingsPage& page, const Saving& saving) {
  const double share = share_of(page, saving);
  if (std::abs(share) < least_share || std::abs(saving.energy.mean.value) <= saving.energy.margin.value)
    return Verdict::same;
  return share > 0 ? Verdict::saves : Verdict::costs;
}

std::string size_of(const SavingsPage& page, const Figure<Joules>& energy) {
  const Scale scale = energy_scale(page).closer(energy.mean.value);
  if (energy.margin <= Joules{}) return scale.text(std::abs(energy.mean.value));
  return fmt::format("{0}{1}±{1}{2}", scale.number(std::abs(energy.mean.value)), unit_space,
                     scale.text(energy.margin.value));
}

std::string amount(const SavingsPage& page, const Saving& saving, Verdict verdict) {
  const PolicyOutcome& subject = page.policies.at(page.subject);
  const PolicyOutcome& baseline = page.policies.at(saving.baseline);
  if (verdict == Verdict::same) {
    if (std::abs(share_of(page, saving)) < least_share) return "There is no saving.";
    return fmt::format("The difference, {}, is within what the seeds vary by.", size_of(page, saving.energy));
  }
  std::string cost;
  // A bare number would not read as money.
  if (subject.cost && baseline.cost && !page.currency.empty()) {
    // Where the price changes with the hour, less energy can cost more.
    const double difference =
        (baseline.cost->mean - subject.cost->mean) * (verdict == Verdict::saves ? 1 : -1);
    if (difference >= 0.005) cost = ", or " + money(difference, page.currency, difference < 100 ? 2 : 0);
  }
  return fmt::format("That {} {}{}.", verdict == Verdict::saves ? "saves" : "is an extra",
                     size_of(page, saving.energy), cost);
}

std::string against_another(const SavingsPage& page, const Saving& saving) {
  const Verdict verdict = judge(page, saving);
  const std::string name = quoted_name(page.policies.at(saving.baseline));
  if (verdict == Verdict::same) return fmt::format("Against {} there is no clear difference.", name);
  return fmt::format("Against {} it uses {} {}.", name, percent(std::abs(share_of(page, saving))),
                     verdict == Verdict::saves ? "less" : "more");
}

/// Energy alone flatters a policy that does less work, or does it later.
void add_caveats(const PolicyOutcome& subject, const PolicyOutcome& baseline, Summary& summary) {
  const double rejected = subject.rejected_share.mean;
  const double rejected_there = baseline.rejected_share.mean;
  if (rejected > rejected_there) {
    summary.after += fmt::format(", {} rejects {} of tasks",
                                 summary.verdict == Verdict::saves ? "but" : "and", percent(rejected));
    summary.details.push_back(
        fmt::format("Rejected tasks use no energy, and {} rejects {}, so the two did not do the same work.",
                    quoted_name(baseline), rejected_there > 0 ? "fewer" : "none"));
  } else if (rejected < rejected_there) {
    summary.details.push_back(fmt::format("It does more work: it rejects {} of tasks, and {} rejects {}.",
                                          percent(rejected), quoted_name(baseline), percent(rejected_there)));
  } else if (rejected > 0) {
    summary.details.push_back(
        fmt::format("Both reject {} of tasks, which use no energy.", percent(rejected)));
  }
  const std::string late = percent(subject.late_share.mean);
  const std::string late_there = percent(baseline.late_share.mean);
  if (subject.late_share.mean > baseline.late_share.mean && late != late_there)
    summary.details.push_back(fmt::format("More tasks end late: {} against {}.", late, late_there));
}

std::string opening_words(const PolicyOutcome& subject) {
  return (is_name(subject.name) ? subject.name : quoted_name(subject)) + " uses ";
}

Summary alone(const PolicyOutcome& subject) {
  const double rejected = subject.rejected_share.mean;
  return {.before = opening_words(subject),
          .finding = figure(subject.energy.mean),
          .after = rejected > 0
                       ? fmt::format(" on this workload, and rejects {} of tasks.", percent(rejected))
                       : " on this workload.",
          .details = {"There is no baseline, so this page claims no saving."}};
}

}  // namespace

Scale energy_scale(const SavingsPage& page) {
  Joules most;
  for (const PolicyOutcome& policy : page.policies) most = std::max(most, policy.energy.mean);
  return Scale::of(most);
}

std::string quoted_name(const PolicyOutcome& policy) { return "“" + policy.name + "”"; }

Summary summarise(const SavingsPage& page) {
  const PolicyOutcome& subject = page.policies.at(page.subject);
  if (page.savings.empty()) return alone(subject);

  const Saving& saving = page.savings.front();
  const PolicyOutcome& baseline = page.policies.at(saving.baseline);
  Summary summary{.verdict = judge(page, saving), .before = opening_words(subject)};
  if (summary.verdict == Verdict::same) {
    summary.finding = "about as much energy";
    summary.after = " as " + quoted_name(baseline);
  } else {
    summary.finding = fmt::format("{} {} energy", percent(std::abs(share_of(page, saving))),
                                  summary.verdict == Verdict::saves ? "less" : "more");
    summary.after = " than " + quoted_name(baseline);
  }
  summary.details.push_back(amount(page, saving, summary.verdict));
  add_caveats(subject, baseline, summary);
  summary.after += '.';
  // The table has them all.
  constexpr std::size_t most_baselines = 3;
  for (std::size_t other = 1; other < std::min(page.savings.size(), most_baselines); ++other)
    summary.details.push_back(against_another(page, page.savings[other]));
  return summary;
}

}  // namespace wattle::report
