#include "cli/study/as_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/study/findings.hpp"
#include "cli/study/measures.hpp"
#include "cli/study/sweep.hpp"
#include "cli/study/wording.hpp"
#include "core/text.hpp"
#include "report/numbers.hpp"
#include "report/table.hpp"

namespace wattle::study {
namespace {

using report::Align;
using report::counted;
using report::grouped;
using report::Table;

/// Enough for three digits, also of the few watt-hours of one job.
int decimals_for(double number) {
  return number == 0 ? 0 : std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(number)))), 0, 6);
}

std::string with_margin(const Estimate& estimate, int decimals, double scale = 1,
                        std::string_view unit = "") {
  return fmt::format("{}{}{}", grouped(estimate.mean * scale, decimals),
                     estimate.margin ? " ±" + grouped(*estimate.margin * scale, decimals) : "", unit);
}

int money_decimals(double cost) { return std::max(2, decimals_for(cost) - 1); }
std::string saved(const Saving& saving) { return with_margin(saving.share, 1, 100, "%"); }

/// A rare thing does not round to nothing.
std::string percent(const Estimate& share) {
  return with_margin(share, share.mean == 0 ? 0 : std::max(2, decimals_for(share.mean * 100) - 2), 100, "%");
}

std::string waited(const Estimate& seconds) {
  return rounded(from_seconds(seconds.mean)) +
         (seconds.margin ? " ±" + rounded(from_seconds(*seconds.margin)) : "");
}

std::string section(std::string_view title, const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : fmt::format("\n{}\n", title);
  for (const std::string& line : lines) text += fmt::format("  {}\n", printable(line));
  return text;
}

std::string heading(const Comparison& comparison, const Standing& standing) {
  const sim::Input& input = comparison.input();
  return printable(fmt::format("{} ({}){}: {}", input.name, input.format,
                               comparison.point.empty() ? "" : " with " + spelled_out(comparison.point),
                               fmt::join(facts_of(comparison.policies.back(), standing), ", "))) +
         '\n';
}

std::string skipped_rows(const sim::Input& input) {
  std::vector<std::string> lines;
  lines.reserve(input.skipped.size());
  for (const auto& [reason, rows] : input.skipped) {
    lines.push_back(
        fmt::format("{}: {}{}", grouped(static_cast<double>(rows.count)), reason,
                    rows.first_line > 0 ? fmt::format(" (first at line {})", rows.first_line) : ""));
  }
  return section(fmt::format("Skipped {}", counted(input.skipped_rows(), "row")), lines);
}

std::string unplaceable_tasks(const Trial& trial, std::string_view title) {
  std::vector<std::string> lines;
  for (const auto& [reason, tasks] : trial.runs.front()->result.unplaceable)
    lines.push_back(fmt::format("{}: {}", grouped(static_cast<double>(tasks)), reason));
  return section(title, lines);
}

std::string energy_parts(const sim::EnergyUse& energy) {
  const int decimals = decimals_for(kwh(energy.total()));
  std::vector<std::string> parts;
  for (const auto& [part, name] : {std::pair{energy.working, "working"},
                                   {energy.idle, "idle"},
                                   {energy.switching, "switching"},
                                   {energy.asleep, "asleep"},
                                   {energy.off, "standby"}})
    if (part > Joules{}) parts.push_back(fmt::format("{} {}", grouped(kwh(part), decimals), name));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string currency_of(const Terms& terms) {
  return terms.currency_sign().empty() ? "" : ' ' + printable(terms.currency_sign());
}

std::string price_of(const Terms& terms, double cost, double energy) {
  const std::optional<double> flat = terms.flat_price();
  if (!flat) return fmt::format("a mean of {:.3g} a kWh", energy > 0 ? cost / energy : 0);
  const std::string exact = fmt::format("{}", *flat);
  const std::string cents = fmt::format("{:.2f}", *flat);
  return (exact.size() > cents.size() ? exact : cents) + " a kWh";
}

void add_worth(Table& table, const Terms& terms, const sim::RunResult& result) {
  const Joules energy = result.energy.total();
  const double cost = terms.cost_of(result, result.span);
  table.add({"cost", fmt::format("{} at {}", report::money(cost, terms.currency_sign(), money_decimals(cost)),
                                 price_of(terms, cost, kwh(energy - result.worth.price.uncovered)))});
  const std::optional<double> grams = terms.grams_of(result, result.span);
  if (!grams) return;
  const double counted_kwh = kwh(energy - result.worth.carbon.uncovered);
  table.add({"CO2e", fmt::format("{} kg at {}{} g a kWh", grouped(*grams / 1000, decimals_for(*grams / 1000)),
                                 terms.carbon().flat ? "" : "a mean of ",
                                 grouped(counted_kwh > 0 ? *grams / counted_kwh : 0))});
}

int energy_decimals(const Findings& findings) {
  int decimals = 0;
  for (const Standing& standing : findings.standings)
    decimals = std::max(decimals, decimals_for(standing.energy_kwh.mean));
  return decimals;
}

std::string energy_table(const Plan& plan, const Comparison& comparison, const Findings& findings) {
  std::vector<std::string> titles{"ENERGY kWh", "COST" + currency_of(plan.terms)};
  const std::optional<Estimate>& first_grams = findings.standings.front().co2e_grams;
  if (first_grams) titles.emplace_back("CO2e kg");
  for (std::size_t index = 0; index < std::min(comparison.baselines, comparison.policies.size() - 1); ++index)
    titles.push_back("SAVES ON " + comparison.policies[index].name);
  std::vector<report::Column> columns{{"POLICY"}};
  for (const std::string& title : titles) columns.push_back({title, Align::right});
  Table table(columns);
  const int decimals = energy_decimals(findings);
  for (std::size_t index = 0; index < comparison.policies.size(); ++index) {
    const Standing& standing = findings.standings[index];
    std::vector<std::string> cells{
        comparison.policies[index].name, with_margin(standing.energy_kwh, decimals),
        with_margin(standing.cost, money_decimals(findings.standings.front().cost.mean))};
    if (first_grams)
      cells.push_back(with_margin(*standing.co2e_grams, decimals_for(first_grams->mean / 1000), 1e-3));
    for (const Saving& saving : standing.savings) cells.push_back(saved(saving));
    table.add(cells);
  }
  return table.render();
}

std::string service_table(const Comparison& comparison, const Findings& findings) {
  std::vector<report::Column> columns{{"POLICY"}};
  for (const char* title : {"LATE", "REJECTED", "MEAN WAIT", "95% WAIT", "MOVES", "POWER CYCLES"})
    columns.push_back({title, Align::right});
  const bool has_services = comparison.policies.back().runs.front()->result.unmet_demand.has_value();
  if (has_services) columns.push_back({"UNMET DEMAND", Align::right});
  Table table(columns);
  for (std::size_t index = 0; index < comparison.policies.size(); ++index) {
    const auto& service = findings.standings[index].service;
    std::vector<std::string> cells{
        comparison.policies[index].name,         percent(service.at("late_share")),
        percent(service.at("rejected_share")),   waited(service.at("mean_wait_seconds")),
        waited(service.at("p95_wait_seconds")),  with_margin(service.at("moves"), 0),
        with_margin(service.at("power_offs"), 0)};
    if (has_services) cells.push_back(percent(service.at("unmet_demand")));
    table.add(cells);
  }
  return table.render();
}

std::string split_table(const Comparison& comparison, const Findings& findings) {
  if (findings.split.empty()) return "";
  const Saving& total = findings.standings.back().savings.front();
  const int decimals = energy_decimals(findings);
  Table table({{"SAVED BY"}, {"kWh", Align::right}, {"OF always on", Align::right}});
  for (std::size_t index = 0; index < findings.split.size(); ++index)
    table.add({comparison.steps[index].name, with_margin(findings.split[index].kwh, decimals),
               saved(findings.split[index])});
  table.add({"all together", with_margin(total.kwh, decimals), saved(total)});
  return '\n' + table.render();
}

std::string seeds_sentence(const Plan& plan, const Findings& findings) {
  if (!findings.depends_on_seed)
    return "Nothing here depends on the seed, so each policy ran once and there are no intervals.";
  if (plan.seeds.size() == 1) return "The figures are of one seed; it takes more to give intervals.";
  return fmt::format(
      "Figures are means of {} seeds ± their 95% confidence intervals (Student's t; savings are paired by "
      "seed). A figure with no interval was the same for every seed.",
      plan.seeds.size());
}

std::vector<std::string> policy_lines(const Comparison& comparison) {
  const std::string rails = describe_rails(comparison.policies.front().variant);
  std::vector<std::string> lines;
  for (const Trial& policy : comparison.policies) {
    const std::string own = describe_rails(policy.variant);
    lines.push_back(fmt::format("{}: {}{}", policy.name, describe_policies(policy.variant),
                                own == rails ? "" : "; its own rails: " + own));
  }
  lines.push_back("guard rails: " + rails);
  return lines;
}

std::string comparison_text(const Plan& plan, const Comparison& comparison) {
  const Findings findings = find(plan, comparison);
  std::vector<std::string> method{seeds_sentence(plan, findings), span_sentence(findings)};
  if (!findings.split.empty()) method.emplace_back(split_method);
  const Trial& last = comparison.policies.back();
  return heading(comparison, findings.standings.back()) + '\n' + energy_table(plan, comparison, findings) +
         '\n' + service_table(comparison, findings) + split_table(comparison, findings) +
         section("Warnings", findings.warnings) +
         unplaceable_tasks(last, printable(fmt::format("Unplaceable tasks ({}, first seed)", last.name))) +
         skipped_rows(comparison.input()) + section("Policies", policy_lines(comparison)) +
         section("Method", method) + section("Assumptions", findings.assumptions);
}

}  // namespace

std::string simulation_text(const Plan& plan) {
  const Comparison& comparison = plan.comparisons.front();
  const Trial& trial = comparison.policies.back();
  const Run& run = *trial.runs.front();
  const sim::RunResult& result = run.result;
  const Standing standing = find(plan, comparison).standings.back();
  const double energy = kwh(result.energy.total());
  const auto tasks = [&](std::uint64_t count, std::string_view share) {
    return fmt::format("{} ({})", percent(standing.service.at(share)), counted(count, "task"));
  };
  const auto number = [](std::uint64_t count) { return grouped(static_cast<double>(count)); };

  Table table({{}, {}});
  table.add({"energy", fmt::format("{} kWh over {}, modelled ({})", grouped(energy, decimals_for(energy)),
                                   rounded(result.span), energy_parts(result.energy))});
  add_worth(table, plan.terms, result);
  table.add({"late", tasks(result.late, "late_share")});
  table.add({"rejected", tasks(result.rejected, "rejected_share")});
  if (result.unmet_demand)
    table.add({"unmet demand", percent({*result.unmet_demand}) + " of the CPU time that services wanted"});
  if (result.slav > 0)
    table.add({"overcommit", percent({result.slav}) + " of the requested CPU time was not delivered (SLAV)"});
  table.add({"waits", fmt::format("mean {}, 95% within {}, longest {}", rounded(result.waits.mean),
                                  rounded(result.waits.p95), rounded(result.waits.longest))});
  table.add({"resizes", number(result.resizes)});
  table.add({"moves", number(result.moves)});
  table.add(
      {"power", fmt::format("{} on, {} off or asleep", number(result.power_ons), number(result.power_offs))});
  table.add({"", ""});
  const bool is_default = describe_policies(trial.variant) == describe_policies(Variant{});
  table.add(
      {"policies", describe_policies(trial.variant) + (is_default ? " (a new cluster's defaults)" : "")});
  table.add({"guard rails", describe_rails(trial.variant)});
  table.add({"slot", to_text(trial.variant.settings.slot)});
  table.add({"seed", fmt::format("{}{}", plan.seeds.front(),
                                 trial.depends_on_seed ? "" : " (nothing depends on it)")});
  return heading(comparison, standing) + '\n' + table.render() + section("Warnings", warnings_of(plan, run)) +
         unplaceable_tasks(trial, "Unplaceable tasks, counted as rejected") +
         skipped_rows(comparison.input()) + section("Assumptions", assumptions_of(plan, comparison));
}

std::string comparisons_text(const Plan& plan) {
  std::string text;
  for (const Comparison& comparison : plan.comparisons)
    text += (text.empty() ? "" : "\n\n") + comparison_text(plan, comparison);
  return text;
}

}  // namespace wattle::study
