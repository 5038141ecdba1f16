#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "report/energy_formats.hpp"
#include "report/energy_tables.hpp"
#include "report/energy_words.hpp"
#include "report/numbers.hpp"

namespace wattle::report {
namespace {

constexpr std::size_t line_width = 100;

std::string paragraph(std::string_view words) {
  const std::string safe = printable(words);
  std::string text;
  std::size_t used = 0;
  for (const std::string_view word : split(safe, ' ')) {
    if (used > 0) text += used + word.size() >= line_width ? "\n  " : " ";
    if (text.ends_with("\n  ")) used = 2;
    text += word;
    used += word.size() + 1;
  }
  return text + '\n';
}

std::string paragraphs(std::span<const std::string> all) {
  std::string text;
  for (const std::string& each : all) text += paragraph(each);
  return text;
}

/// People search and cut what a terminal shows, which a space of another kind would defeat.
std::string with_plain_spaces(std::string text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_space = text.compare(at, unit_space.size(), unit_space) == 0;
    plain += is_space ? ' ' : text[at];
    if (is_space) at += unit_space.size() - 1;
  }
  return plain;
}

std::string render(Sheet sheet) {
  std::vector<std::string> titles;
  for (Column& column : sheet.columns) {
    std::string& title = titles.emplace_back(std::exchange(column.title, {}));
    if (title == "CO2e") continue;
    for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
  }
  Table table(sheet.columns);
  table.add(titles);
  for (const auto& row : sheet.rows) table.add(row);
  return table.render();
}

std::string left_out(std::size_t shown, std::size_t all) {
  return shown < all ? fmt::format("and {} more; --top 0 lists all\n", all - shown) : "";
}

std::string heading(const EnergyReport& report) {
  std::string text = paragraph(fmt::format("Energy of {}, {}", subject_of(report), period_of(report)));
  text += fmt::format("From {} {}", report.request.cluster ? "the coordinator at" : "the history in",
                      printable(report.request.origin));
  if (report.on_record() > Duration{}) text += fmt::format(": {} on record", span_words(report.on_record()));
  return text + fmt::format("\nThe latest {} may not be stored yet.\n",
                            report.request.cluster ? "two minutes" : "minute");
}

std::string ledger_text(const EnergyReport& report, const Ledger& ledger, std::size_t most) {
  const std::string hosts = report.request.cluster ? " on " + counted(ledger.hosts, "host") : "";
  return "\n" +
         paragraph(fmt::format("Scope: {}{}. Source: {}. Time on: {}.", scope_words(ledger.scope), hosts,
                               sources_of(ledger.total), coverage_words(ledger.total.time))) +
         render(ledger_sheet(report, ledger, shortlist(ledger, most, report.request.query)));
}

std::string obstacles_text(const EnergyReport& report, std::size_t most) {
  const std::vector<Obstacle> all = obstacles_of(report);
  if (all.empty()) return {};
  const auto shown = first_of(all, most);
  std::string text = "\n" + render(obstacles_sheet(report, shown)) + left_out(shown.size(), all.size());
  std::set<KeptOn::Kind> cured;
  for (const Obstacle& obstacle : shown) {
    const std::string cure = cure_for(obstacle.cause);
    if (!cure.empty() && cured.insert(obstacle.cause.kind).second)
      text += paragraph(fmt::format("For {}: {}", cause_words(obstacle.cause), cure));
  }
  return text;
}

std::string savings_text(const EnergyReport& report, std::size_t most) {
  if (report.on_record() == Duration{}) return {};
  const auto shown = first_of(report.hosts, most);
  const std::string hosts = render(hosts_sheet(report, shown));
  const bool any_modelled = std::ranges::any_of(report.savings, [](const SavingTotal& total) {
    return total.saved_modelled || total.could_save_modelled;
  });
  return "\nSavings (estimates, and no part of the totals)\n" + paragraphs(saving_sentences(report)) + "\n" +
         hosts + left_out(shown.size(), report.hosts.size()) + (any_modelled ? "~ rests on a model\n" : "") +
         obstacles_text(report, most) + "\n" + paragraphs(saving_method(report));
}

std::string nothing_read(const EnergyReport& report) {
  return "\n" + paragraph("No energy is on record for this period. " + why_empty(report));
}

}  // namespace

std::string as_text(const EnergyReport& report, std::size_t most) {
  std::string text = heading(report);
  for (const Ledger& ledger : report.ledgers) text += ledger_text(report, ledger, most);
  if (report.ledgers.empty()) {
    text += nothing_read(report);
  } else {
    text += "\n";
    if (report.request.share_overhead && report.request.query.by != Grouping::host)
      text += "System and idle are shared out over the rows, in proportion to their own energy.\n";
    text += paragraphs(warnings_of(report)) + paragraphs(rate_notes(report));
  }
  return with_plain_spaces(text + savings_text(report, most));
}

std::string savings_as_text(const EnergyReport& report, std::size_t most) {
  if (report.on_record() == Duration{}) return heading(report) + nothing_read(report);
  return with_plain_spaces(heading(report) + savings_text(report, most) + paragraphs(gaps_of(report)) +
                           paragraphs(rate_notes(report)));
}

}  // namespace wattle::report
