#include "report/savings_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/charts.hpp"
#include "report/html.hpp"
#include "report/savings_summary.hpp"
#include "report/savings_timelines.hpp"

namespace wattle::report {
namespace {

/// One figure of one policy, in words.
struct Cell {
  std::string_view title;
  bool prominent = false;  ///< It is also shown at the top.
  std::string mean;
  std::string margin;  ///< Empty if there is none.
};

/// What the policies' figures share, so that they can be compared at a glance.
struct Formats {
  explicit Formats(const SavingsPage& page) : energy(energy_scale(page)) {
    double most_cost = 0;
    for (const PolicyOutcome& policy : page.policies) {
      if (policy.cost) most_cost = std::max(most_cost, policy.cost->mean);
      priced = priced && policy.cost;
    }
    cost_decimals = most_cost >= 1000 ? 0 : std::max(2, decimals_for(most_cost));
  }

  Scale energy;
  bool priced = true;
  int cost_decimals = 0;
};

std::vector<Cell> cells_of(const PolicyOutcome& policy, const SavingsPage& page, const Formats& formats) {
  std::vector<Cell> cells;
  const auto add = [&]<class T>(std::string_view title, bool prominent, const Figure<T>& value,
                                auto text_of) {
    cells.push_back(
        {title, prominent, text_of(value.mean), value.margin > T{} ? "±" + text_of(value.margin) : ""});
  };
  const auto wait = [](Duration span) { return figure(span); };
  const auto count = [](double mean) { return grouped(mean, mean < 10 && mean != std::round(mean) ? 1 : 0); };
  add("Energy", true, policy.energy, [&](Joules energy) { return formats.energy.text(energy.value); });
  if (formats.priced)
    add("Cost", true, *policy.cost,
        [&](double cost) { return money(cost, page.currency, formats.cost_decimals); });
  if (policy.co2e_grams)
    add("CO2e", false, *policy.co2e_grams, [](double grams) { return Scale::of_grams(grams).text(grams); });
  add("Late", true, policy.late_share, percent);
  add("Rejected", false, policy.rejected_share, percent);
  add("Mean wait", true, policy.mean_wait, wait);
  add("95% wait", false, policy.p95_wait, wait);
  add("Moves", false, policy.moves, count);
  add("Power cycles", false, policy.power_cycles, count);
  return cells;
}

std::string tiles(const SavingsPage& page, const Formats& formats) {
  const std::vector<Cell> cells = cells_of(page.policies.at(page.subject), page, formats);
  const PolicyOutcome* baseline =
      page.savings.empty() ? nullptr : &page.policies.at(page.savings.front().baseline);
  const std::vector<Cell> theirs =
      baseline != nullptr ? cells_of(*baseline, page, formats) : std::vector<Cell>{};
  std::string html = "<dl class='tiles'>\n";
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (!cells[index].prominent) continue;
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd>", cells[index].title, escaped(cells[index].mean));
    if (baseline != nullptr)
      html += fmt::format("<dd>{}: {}</dd>", escaped(baseline->name), escaped(theirs[index].mean));
    html += "</div>\n";
  }
  return html + "</dl>\n";
}

std::string heading(const SavingsPage& page, const Summary& summary, const Formats& formats) {
  std::string html = fmt::format("<header>\n<p class='facts'>Simulation of <b>{}</b>", escaped(page.input));
  for (const std::string& fact : page.facts) html += fmt::format(" · <span>{}</span>", escaped(fact));
  html += fmt::format("</p>\n<h1>{}<em", escaped(summary.before));
  if (summary.verdict == Verdict::saves || summary.verdict == Verdict::costs)
    html += fmt::format(" class='{}'", name_of(summary.verdict == Verdict::saves ? Ink::green : Ink::red));
  html += fmt::format(">{}</em>{}</h1>\n<p class='lede'>{}</p>\n", escaped(summary.finding),
                      escaped(summary.after), escaped(fmt::format("{}", fmt::join(summary.details, " "))));
  for (const std::string& warning : page.warnings)
    html += fmt::format("<p class='warning' role='note'>{}</p>\n", escaped(warning));
  return html + tiles(page, formats) + "</header>\n";
}

std::string energy_bars(const SavingsPage& page, const Formats& formats) {
  std::vector<Bar> bars;
  for (const PolicyOutcome& policy : page.policies) {
    const bool chosen = bars.size() == page.subject;
    const double rejected = policy.rejected_share.mean;
    bars.push_back({.name = policy.name,
                    .ink = chosen ? Ink::green : Ink::grey,
                    .chosen = chosen,
                    .value = policy.energy.mean.value,
                    .margin = policy.energy.margin.value,
                    .remark = rejected > 0 ? "rejects " + percent(rejected) : ""});
  }
  return "<h3>Energy</h3>\n" + bar_chart(bars, formats.energy);
}

std::string split_bars(const SavingsPage& page, const Summary& summary) {
  if (page.split.empty() || page.savings.empty()) return {};
  const Saving& saving = page.savings.front();
  std::vector<Bar> bars;
  Joules largest;
  const auto add = [&](std::string name, const Figure<Joules>& energy, Ink ink) {
    bars.push_back(
        {.name = std::move(name), .ink = ink, .value = energy.mean.value, .margin = energy.margin.value});
    largest = std::max(largest, Joules{std::abs(energy.mean.value)});
  };
  for (const SavingPart& part : page.split)
    add(part.name, part.energy, part.energy.mean < Joules{} ? Ink::red : Ink::green);
  const bool any_costs = std::ranges::any_of(bars, [](const Bar& bar) { return bar.value < 0; });
  add("together", saving.energy, Ink::grey);
  bars.back().chosen = true;

  const std::string note =
      fmt::format("Energy saved against {}.{} {}", quoted_name(page.policies.at(saving.baseline)),
                  any_costs ? " A part below zero costs energy." : "", page.split_method);
  return fmt::format("<h3>Where the {} comes from</h3>\n<p class='note'>{}</p>\n{}",
                     summary.verdict == Verdict::saves ? "saving" : "difference", escaped(note),
                     bar_chart(bars, energy_scale(page).closer(largest.value)));
}

std::string small(std::string_view text) {
  return text.empty() ? "" : fmt::format(" <small>{}</small>", escaped(text));
}

std::string table(const SavingsPage& page, const Formats& formats) {
  std::string html = "<table>\n<thead><tr><th scope='col'>Policy</th>";
  for (const Cell& cell : cells_of(page.policies.front(), page, formats))
    html += fmt::format("<th scope='col'>{}</th>", cell.title);
  html += "</tr></thead>\n<tbody>\n";
  for (const PolicyOutcome& policy : page.policies) {
    const bool chosen = page.policies.size() > 1 && &policy == &page.policies.at(page.subject);
    html += fmt::format("<tr{}><th scope='row'>{}{}</th>", chosen ? " class='chosen'" : "",
                        escaped(policy.name), small(policy.detail));
    for (const Cell& cell : cells_of(policy, page, formats))
      html +=
          fmt::format("<td data-title='{}'>{}{}</td>", cell.title, escaped(cell.mean), small(cell.margin));
    html += "</tr>\n";
  }
  return html + "</tbody>\n</table>\n";
}

std::string comparison(const SavingsPage& page, const Summary& summary, const Formats& formats) {
  std::string note = "From one seed, so there are no confidence intervals.";
  if (page.seeds > 1) {
    note = fmt::format("Means over {}. Whiskers and ± give 95% confidence intervals.",
                       counted(page.seeds, "seed"));
    if (!page.savings.empty())
      note += " A saving is taken seed by seed, so it can be clear where whiskers overlap.";
  }
  if (page.policies.size() == 1) return section("The figures", note, table(page, formats));
  return section("The comparison", note,
                 energy_bars(page, formats) + split_bars(page, summary) + table(page, formats));
}

std::string basis(const SavingsPage& page) {
  std::string html;
  if (!page.assumptions.empty()) html += "<h3>Assumptions</h3>\n" + bullet_list(page.assumptions);
  std::vector<std::string> skipped;
  skipped.reserve(page.skipped.size());
  for (const auto& [reason, rows, first_line] : page.skipped) {
    skipped.push_back(fmt::format("{}: {}", counted(rows, "row"), reason));
    if (first_line > 0)
      skipped.back() += fmt::format(" ({}line {})", rows > 1 ? "first on " : "", first_line);
  }
  html +=
      "<h3>Skipped rows</h3>\n" + (skipped.empty() ? "<p class='note'>None.</p>\n" : bullet_list(skipped));
  return section(
      "What this rests on",
      "Every figure here is modelled, and none is measured. The scheduler is wattle’s own, run in virtual "
      "time. Energy is that of whole hosts by their power model, without cooling or the network.",
      html);
}

}  // namespace

std::string to_html(const SavingsPage& page) {
  const Summary summary = summarise(page);
  const Formats formats(page);
  std::string body = heading(page, summary, formats);
  body += power_section(page);
  body += hosts_section(page);
  body += comparison(page, summary, formats);
  body += basis(page);
  if (!page.made_by.empty()) body += fmt::format("<footer>Made by {}</footer>\n", escaped(page.made_by));
  return document(fmt::format("{}: {}", page.input, summary.sentence()), body);
}

}  // namespace wattle::report
