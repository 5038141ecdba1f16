#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "report/energy_charts.hpp"
#include "report/energy_formats.hpp"
#include "report/energy_tables.hpp"
#include "report/energy_words.hpp"
#include "report/html.hpp"
#include "report/numbers.hpp"

namespace wattle::report {
namespace {

using Texts = std::vector<std::string>;

/// Our own sentences mark commands as a terminal's do.
std::string prose(std::string_view text) {
  std::string html;
  bool is_code = false;
  for (const std::string_view part : split(text, '`')) {
    html += is_code ? fmt::format("<code>{}</code>", escaped(part)) : escaped(part);
    is_code = !is_code;
  }
  return html;
}

struct Layout {
  std::string_view kind;
  Texts bars_html;   ///< One for each row, or none; likewise the next.
  Texts notes_html;  ///< Under the row's name.
  bool ends_in_total = false;
};

std::string table(const Sheet& sheet, const Layout& layout) {
  std::string html = fmt::format("<table class='sheet {}'>\n<thead><tr>", layout.kind);
  for (const Column& column : sheet.columns) {
    html += fmt::format("<th scope='col'>{}</th>", column.title);
    if (&column == sheet.columns.data() && !layout.bars_html.empty()) html += "<td></td>";
  }
  html += "</tr></thead>\n<tbody>\n";
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    const Texts& cells = sheet.rows[row];
    html += fmt::format("<tr{}><th scope='row'>{}{}</th>",
                        layout.ends_in_total && row + 1 == sheet.rows.size() ? " class='chosen'" : "",
                        escaped(cells.front()), layout.notes_html.empty() ? "" : layout.notes_html[row]);
    if (!layout.bars_html.empty()) html += fmt::format("<td class='drawn'>{}</td>", layout.bars_html[row]);
    for (std::size_t column = 1; column < cells.size(); ++column)
      html += fmt::format("<td data-title='{}'>{}</td>", sheet.columns[column].title, escaped(cells[column]));
    html += "</tr>\n";
  }
  return html + "</tbody>\n</table>\n";
}

std::string tiles(const EnergyReport& report, const Ledger& ledger) {
  const Rates& rates = report.request.rates;
  const Line& total = ledger.total;
  std::string html = "<dl class='tiles'>\n";
  const auto add = [&](std::string_view title, std::string_view figure, std::string_view remark) {
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd><dd>{}</dd></div>\n", escaped(title), escaped(figure),
                        escaped(remark));
  };
  add(fmt::format("Energy, {}", scope_words(ledger.scope)), figure(total.energy()),
      fmt::format("{}, from {}", counted(ledger.hosts, "host"), sources_of(total)));
  const std::string building = rates.pue ? fmt::format("with a PUE of {}", *rates.pue) : "without cooling";
  if (const auto cost = rates.cost_of(total.energy(), total.worth))
    add("Cost", cost_words(*cost, rates), building);
  if (const auto grams = rates.grams_of(total.energy(), total.worth))
    add("CO2e", carbon_words(*grams),
        rates.carbon ? fmt::format("at {} g a kWh", *rates.carbon) : "at the grid’s intensity of the time");
  if (total.energy() > Joules{}) add("Idle", percent(total.parts.idle / total.energy()), "of the energy");
  if (const auto measured = total.time.share(&Coverage::measured))
    add("Measured", percent(*measured), "of the time on");
  return html + "</dl>\n";
}

/// In three pieces, of which the middle one is stressed.
std::array<std::string, 3> headline(const EnergyReport& report) {
  if (report.ledgers.empty()) return {"No energy is on record for this period.", "", ""};
  const Ledger& first = report.ledgers.front();
  std::string who =
      report.hosts.size() == 1 ? report.hosts.front().history.name : counted(first.hosts, "host");
  if (first.scope == EnergyScope::cpu) who = "The CPUs of " + who;
  std::string after = " in " + span_words(report.on_record());
  if (const Ledger& last = report.ledgers.back(); &last != &first) {
    after += report.hosts.size() == 1 ? ", and at other times its CPUs"
                                      : ", and the CPUs of " + counted(last.hosts, "host");
    after += " " + figure(last.total.energy());
  }
  return {who + " used ", figure(first.total.energy()), after + "."};
}

std::string lede(const EnergyReport& report) {
  if (report.ledgers.empty()) return prose(why_empty(report));
  Texts sentences = saving_sentences(report);
  const std::vector<Obstacle> obstacles = obstacles_of(report);
  const auto culprit = std::ranges::find_if(obstacles, [](const Obstacle& each) {
    return each.cause.kind != KeptOn::Kind::job && each.cause.alone > Duration{};
  });
  if (culprit != obstacles.end()) {
    sentences.push_back(fmt::format("For {}, nothing but {} kept {} on.", hours_of(culprit->cause.alone),
                                    cause_words(culprit->cause), report.hosts.size() == 1 ? "it" : "a host"));
  }
  return escaped(fmt::format("{}", fmt::join(first_of(sentences, 2), " ")));
}

std::string heading(const EnergyReport& report) {
  const auto [before, finding, after] = headline(report);
  std::string html = fmt::format(
      "<header>\n<p class='facts'>Energy of <b>{}</b> · <span>{}</span></p>\n"
      "<h1>{}<em class='green'>{}</em>{}</h1>\n<p class='lede'>{}</p>\n",
      escaped(subject_of(report)), escaped(period_of(report)), escaped(before), escaped(finding),
      escaped(after), lede(report));
  for (const Ledger& ledger : report.ledgers) html += tiles(report, ledger);
  for (const std::string& warning : warnings_of(report))
    html += fmt::format("<p class='warning' role='note'>{}</p>\n", prose(warning));
  return html + "</header>\n";
}

std::string consumers(const EnergyReport& report, const Ledger& ledger, std::size_t most) {
  const HistoryQuery& query = report.request.query;
  const std::vector<Line> lines = shortlist(ledger, most, query);
  Joules longest;
  for (const Line& line : lines) longest = std::max(longest, line.energy());
  Layout layout{.ends_in_total = true};
  for (const Line& line : lines) layout.bars_html.push_back(parts_bar(line.parts, longest));
  layout.bars_html.emplace_back();

  std::string note = "A row holds the energy that it added above idle.";
  if (report.request.share_overhead)
    note = "A row holds its own energy, and system and idle in proportion to that.";
  if (query.by == Grouping::host) note = "A row holds all of a host’s energy.";
  return section(fmt::format("Largest consumers by {}{}", grouping_of(query),
                             report.ledgers.size() > 1 ? fmt::format(": {}", scope_words(ledger.scope)) : ""),
                 fmt::format("{} Time on: {}.", note, coverage_words(ledger.total.time)),
                 table(ledger_sheet(report, ledger, lines), layout));
}

std::string hosts_table(const EnergyReport& report, std::span<const HostAccount> hosts) {
  Layout layout;
  const Duration longest = report.on_record();
  for (const HostAccount& host : hosts) layout.bars_html.push_back(time_bar(host.history, longest));
  return table(hosts_sheet(report, hosts), layout);
}

std::string hosts_section(const EnergyReport& report, std::size_t most) {
  const auto shown = first_of(report.hosts, most);
  const auto rest = std::span(report.hosts).subspan(shown.size());
  std::string html = hosts_over_time(report) + hosts_table(report, shown);
  if (!rest.empty()) {
    html += fmt::format("<details><summary>{}</summary>\n{}</details>\n", counted(rest.size(), "more host"),
                        hosts_table(report, rest));
  }
  std::string note = report.hosts.size() == 1 ? "The share of its time in each state."
                                              : "The mean number of hosts in each state, and then the hosts "
                                                "that were on without need for longest.";
  if (std::ranges::any_of(report.hosts,
                          [](const HostAccount& host) { return host.baseline && host.baseline->modelled; }))
    note += " A saving marked ~ rests on a model.";
  return section("Time on and off", note, html);
}

std::string obstacles_table(const EnergyReport& report, std::size_t most) {
  const std::vector<Obstacle> all = obstacles_of(report);
  if (all.empty()) return {};
  const auto shown = first_of(all, most);
  Layout layout{.kind = "advice"};
  std::set<KeptOn::Kind> cured;
  for (const Obstacle& obstacle : shown) {
    const bool is_first = cured.insert(obstacle.cause.kind).second;
    layout.notes_html.push_back(is_first ? fmt::format("<small>{}</small>", prose(cure_for(obstacle.cause)))
                                         : "");
  }
  return fmt::format(
      "<h3>What kept {} on</h3>\n<p class='note'>Removing one frees at most the time for which "
      "nothing else kept the host on.{}</p>\n{}",
      report.hosts.size() == 1 ? "it" : "them",
      shown.size() < all.size() ? fmt::format(" These are the first {} of {}.", shown.size(), all.size())
                                : "",
      table(obstacles_sheet(report, shown), layout));
}

std::string savings_section(const EnergyReport& report, std::size_t most) {
  const Sheet sheet = savings_sheet(report);
  return section("Savings", "Estimates against leaving every host on. They are no part of the totals above.",
                 bullet_list(saving_sentences(report)) + (sheet.rows.empty() ? "" : table(sheet, {})) +
                     obstacles_table(report, most));
}

std::string basis(const EnergyReport& report) {
  return section(
      "What this rests on",
      fmt::format("The history of {} {}. Times are UTC. What a host draws while it is off is in no total.",
                  report.request.cluster ? "the coordinator at" : "the agent, in", report.request.origin),
      "<h3>Money and CO2e</h3>\n" + bullet_list(rate_notes(report)) + "<h3>Savings</h3>\n" +
          bullet_list(saving_method(report)));
}

}  // namespace

std::string as_page(const EnergyReport& report, std::size_t most, std::string_view made_by) {
  std::string body = heading(report);
  for (const Ledger& ledger : report.ledgers)
    body += energy_over_time(report, ledger.scope) + consumers(report, ledger, most);
  if (report.on_record() > Duration{})
    body += hosts_section(report, most) + savings_section(report, most) + basis(report);
  body += fmt::format("<footer>Made by {}</footer>\n", escaped(made_by));
  return document(fmt::format("Energy of {}, {}", subject_of(report), period_of(report)), body,
                  energy_style_sheet());
}

}  // namespace wattle::report
