#include "report/energy_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "report/energy_words.hpp"
#include "report/numbers.hpp"

namespace wattle::report {
namespace {

using Kind = Line::Kind;
using Cells = std::vector<std::string>;

constexpr std::size_t longest_name = 48;
/// Bills are in kWh, so accounts take no larger unit than this would.
constexpr Joules most_in_kwh{3.6e9};

void add_column(Sheet& sheet, Column column, const Cells& cells) {
  sheet.columns.push_back(column);
  sheet.rows.resize(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) sheet.rows[row].push_back(cells[row]);
}

template <class Items>
Cells cells_of(const Items& items, auto text_of) {
  Cells cells;
  for (const auto& item : items) cells.emplace_back(text_of(item));
  return cells;
}

std::string share_words(std::optional<double> share) {
  return share ? percent(*share) : std::string(missing);
}

std::string name_of_line(const Line& line, const HistoryQuery& query, bool has_logins) {
  switch (line.kind) {
    case Kind::keyed:
      // A label's value may be empty, or read like one of the table's own rows.
      return (query.by == Grouping::label ? shortened(query.label, longest_name) + "=" : "") +
             shortened(line.key, longest_name);
    case Kind::unkeyed:
      return query.by == Grouping::label ? fmt::format("(no label {})", shortened(query.label, longest_name))
                                         : fmt::format("(no {})", grouping_of(query));
    case Kind::unlisted: return "(not itemised)";
    case Kind::login: return "system: login " + shortened(line.key, longest_name);
    case Kind::system: return has_logins ? "system: the rest" : "system";
    case Kind::idle: return "idle";
  }
  return {};
}

/// The lines' amounts and then their sum. What rounds to nothing is not shown as nothing.
Cells amounts(std::span<const Line> lines, auto amount_of, double step, auto text_of) {
  std::vector<double> exact;
  for (const Line& line : lines) exact.push_back(amount_of(line));
  std::vector<double> shown = rounded_together(exact, step);
  shown.push_back(std::accumulate(shown.begin(), shown.end(), 0.0));
  exact.push_back(std::accumulate(exact.begin(), exact.end(), 0.0));
  Cells cells;
  for (std::size_t row = 0; row < shown.size(); ++row)
    cells.push_back(shown[row] == 0 && exact[row] > 0 ? "<" + text_of(step) : text_of(shown[row]));
  return cells;
}

/// With a digit more than the total needs, for the small rows.
Cells amounts(std::span<const Line> lines, auto amount_of, Scale scale) {
  ++scale.decimals;
  return amounts(lines, amount_of, scale.size * std::pow(10, -scale.decimals),
                 [&](double value) { return scale.text(value); });
}

std::string with_scope(const std::string& text, EnergyScope scope) {
  return scope == EnergyScope::cpu ? text + " (CPU)" : text;
}

std::string energy_words(const HostAccount& host) {
  Cells sums;
  for (const EnergyScope scope : {EnergyScope::host, EnergyScope::cpu})
    if (const auto line = host_line(host.history, scope))
      sums.push_back(with_scope(figure(line->energy()), scope));
  return sums.empty() ? std::string(missing) : fmt::format("{}", fmt::join(sums, "; "));
}

std::string estimate_words(const HostAccount& host, const std::optional<Estimate>& estimate) {
  if (!estimate) return std::string(missing);
  if (estimate->net() == Joules{}) return "0";
  return with_scope((host.baseline->modelled ? "~" : "") + figure(estimate->net()), host.baseline->scope);
}

std::string freed_words(const EnergyReport& report, const Obstacle& obstacle) {
  if (obstacle.freed.empty()) return std::string(missing);
  if (obstacle.cause.alone == Duration{}) return "0";
  const Rates& rates = report.request.rates;
  const Cells sums = cells_of(obstacle.freed, [&](const auto& sum) {
    const auto& [scope, energy] = sum;
    const std::optional<double> cost = rates.cost_of(energy, report.at_mean_rates(energy));
    return with_scope(figure(energy) + (cost ? ", " + cost_words(*cost, rates) : ""), scope);
  });
  return fmt::format("{}", fmt::join(sums, "; "));
}

void add_to(Obstacle& obstacle, const HostAccount& host, const KeptOn& cause) {
  obstacle.cause = {cause.kind, cause.name, obstacle.cause.time + cause.time,
                    obstacle.cause.alone + cause.alone};
  obstacle.hosts.push_back(host.history.name);
  const auto freed = host.freed_without(cause);
  if (!freed) return;
  const auto sum =
      std::ranges::find(obstacle.freed, host.baseline->scope, &std::pair<EnergyScope, Joules>::first);
  if (sum == obstacle.freed.end()) {
    obstacle.freed.emplace_back(host.baseline->scope, *freed);
  } else {
    sum->second += *freed;
  }
}

}  // namespace

std::vector<double> rounded_together(std::vector<double> values, double step) {
  std::vector<std::pair<double, std::size_t>> remainders;
  double left = 0;
  for (double& value : values) {
    const double remainder = value / step - std::floor(value / step);
    remainders.emplace_back(-remainder, remainders.size());
    left += remainder;
    value = std::floor(value / step) * step;
  }
  std::ranges::sort(remainders);
  for (long place = 0; place < std::lround(left); ++place) values[remainders[place].second] += step;
  return values;
}

std::vector<Line> shortlist(const Ledger& ledger, std::size_t most, const HistoryQuery& query) {
  std::vector<Line> lines;
  for (auto first = ledger.lines.begin(); first != ledger.lines.end();) {
    const auto end =
        std::find_if(first, ledger.lines.end(), [&](const Line& line) { return line.kind != first->kind; });
    const auto count = static_cast<std::size_t>(end - first);
    const auto kept = most == 0 || count <= most + 1 ? end : first + static_cast<std::ptrdiff_t>(most);
    lines.insert(lines.end(), first, kept);
    if (kept != end) {
      Line& others = lines.emplace_back(
          Line{.kind = first->kind, .key = "(" + grouped(static_cast<double>(end - kept)) + " others)"});
      for (auto line = kept; line != end; ++line) {
        others.absorb(*line);
        if (query.by == Grouping::host) others.time += line->time;
      }
    }
    first = end;
  }
  return lines;
}

Sheet ledger_sheet(const EnergyReport& report, const Ledger& ledger, std::span<const Line> lines) {
  const HistoryQuery& query = report.request.query;
  const Rates& rates = report.request.rates;
  const Joules total = ledger.total.energy();
  const bool has_logins = std::ranges::count(lines, Kind::login, &Line::kind) > 0;
  std::vector<Line> all(lines.begin(), lines.end());
  all.push_back(ledger.total);

  Sheet sheet;
  const auto add = [&](std::string_view title, auto text_of) {
    add_column(sheet, {title, Align::right}, cells_of(all, text_of));
  };
  Cells names = cells_of(lines, [&](const Line& line) { return name_of_line(line, query, has_logins); });
  names.emplace_back("total");
  add_column(sheet, {grouping_names.at(static_cast<std::size_t>(query.by))}, names);
  const auto joules = [](const Line& line) { return line.energy().value; };
  add_column(sheet, {"energy", Align::right},
             amounts(lines, joules, Scale::of(std::min(total, most_in_kwh))));
  add("share", [&](const Line& line) {
    return share_words(total > Joules{} ? std::optional(line.energy() / total) : std::nullopt);
  });
  if (rates.has_price()) {
    const auto cost = [&](const Line& line) { return *rates.cost_of(line.energy(), line.worth); };
    const int decimals = std::abs(cost(ledger.total)) < 1 ? 4 : 2;
    add_column(sheet, {"cost", Align::right},
               amounts(lines, cost, std::pow(10, -decimals),
                       [&](double amount) { return money(amount, rates.currency, decimals); }));
  }
  if (rates.has_carbon()) {
    const auto grams = [&](const Line& line) { return *rates.grams_of(line.energy(), line.worth); };
    add_column(sheet, {"CO2e", Align::right}, amounts(lines, grams, Scale::of_grams(grams(ledger.total))));
  }
  if (query.by == Grouping::host || report.request.share_overhead) {
    add("of it idle", [](const Line& line) {
      return share_words(line.energy() > Joules{} ? std::optional(line.parts.idle / line.energy())
                                                  : std::nullopt);
    });
  }
  add("CPU time", [](const Line& line) { return line.cpu ? hours_of(from_seconds(line.cpu->value)) : ""; });
  if (query.by == Grouping::host) {
    add("source", sources_of);
    add("time measured", [](const Line& line) { return share_words(line.time.share(&Coverage::measured)); });
  } else {
    add("from a sensor", [](const Line& line) { return share_words(line.measured_share()); });
  }
  return sheet;
}

Sheet hosts_sheet(const EnergyReport& report, std::span<const HostAccount> hosts) {
  Sheet sheet;
  const auto add = [&](std::string_view title, auto text_of, Align align = Align::right) {
    add_column(sheet, {title, align}, cells_of(hosts, text_of));
  };
  add(
      "host",
      [](const HostAccount& host) {
        const std::string name = shortened(host.history.name, longest_name);
        return host.history.state.empty() ? name : fmt::format("{} ({})", name, host.history.state);
      },
      Align::left);
  add("energy", energy_words);
  add("time measured",
      [](const HostAccount& host) { return share_words(host.time.share(&Coverage::measured)); });
  add("on", [](const HostAccount& host) { return hours_of(host.history.observed); });
  if (report.time.off > Duration{}) {
    add("off", [](const HostAccount& host) { return hours_of(host.history.off); });
    add("saved", [](const HostAccount& host) { return estimate_words(host, host.saved); });
  }
  add("could be off", [](const HostAccount& host) { return hours_of(host.history.could_be_off); });
  add("would save", [](const HostAccount& host) { return estimate_words(host, host.could_save); });
  return sheet;
}

Sheet savings_sheet(const EnergyReport& report) {
  const Rates& rates = report.request.rates;
  Sheet sheet{.columns = {{"against always on"},
                          {"time off"},
                          {"idle avoided"},
                          {"less standby"},
                          {"less boots"},
                          {"saving"}}};
  if (rates.has_price()) sheet.columns.push_back({"money"});
  if (rates.has_carbon()) sheet.columns.push_back({"CO2e"});
  const auto add = [&](std::string name, Duration off, const Estimate& estimate, bool modelled) {
    if (estimate.net() == Joules{}) return;
    const Scale scale = Scale::of(std::max(estimate.idle, estimate.boots));
    Cells& row = sheet.rows.emplace_back(Cells{
        std::move(name), hours_of(off), scale.text(estimate.idle.value), scale.text(estimate.standby.value),
        scale.text(estimate.boots.value), (modelled ? "~" : "") + scale.text(estimate.net().value)});
    if (const auto cost = rates.cost_of(estimate.net(), estimate.worth))
      row.push_back(cost_words(*cost, rates));
    if (const auto grams = rates.grams_of(estimate.net(), estimate.worth))
      row.push_back(carbon_words(*grams));
  };
  for (const SavingTotal& total : report.savings) {
    add(with_scope("saved by wattle", total.scope), total.off, total.saved, total.saved_modelled);
    add(with_scope("could be saved", total.scope), total.could_be_off, total.could_save,
        total.could_save_modelled);
  }
  return sheet;
}

std::vector<Obstacle> obstacles_of(const EnergyReport& report) {
  std::map<std::pair<KeptOn::Kind, std::string>, Obstacle> by_name;
  for (const HostAccount& host : report.hosts) {
    if (report.hosts.size() == 1) {
      for (const KeptOn& cause : host.history.kept_on) add_to(by_name[{cause.kind, cause.name}], host, cause);
    } else if (host.culprit) {
      add_to(by_name[{host.culprit->kind, host.culprit->name}], host, *host.culprit);
    }
  }
  std::vector<Obstacle> obstacles;
  obstacles.reserve(by_name.size());
  for (auto& [name, obstacle] : by_name) obstacles.push_back(std::move(obstacle));
  std::ranges::stable_sort(obstacles, std::greater{},
                           [](const Obstacle& each) { return std::pair(each.cause.alone, each.cause.time); });
  return obstacles;
}

Sheet obstacles_sheet(const EnergyReport& report, std::span<const Obstacle> obstacles) {
  Sheet sheet;
  const auto add = [&](std::string_view title, auto text_of, Align align = Align::right) {
    add_column(sheet, {title, align}, cells_of(obstacles, text_of));
  };
  add(
      "kept on by", [](const Obstacle& each) { return cause_words(each.cause); }, Align::left);
  if (report.hosts.size() > 1) {
    add("where", [](const Obstacle& each) {
      const std::string first = shortened(each.hosts.front(), longest_name);
      return each.hosts.size() == 1 ? first : fmt::format("{} and {} more", first, each.hosts.size() - 1);
    });
  }
  add("for", [](const Obstacle& each) { return hours_of(each.cause.time); });
  add("by it alone", [](const Obstacle& each) { return hours_of(each.cause.alone); });
  add("worth up to", [&](const Obstacle& each) { return freed_words(report, each); });
  return sheet;
}

}  // namespace wattle::report
