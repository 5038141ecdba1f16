#include "report/energy_report.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace wattle::report {
namespace {

using Kind = Line::Kind;

constexpr std::array scopes{EnergyScope::host, EnergyScope::cpu};
/// Sums that differ by less than this share differ by rounding.
constexpr double rounding = 1e-9;

bool is_sensor(EnergySource source) { return source != EnergySource::model; }

/// Time that was read in another scope belongs to that one.
Coverage coverage_of(const HostHistory& host, std::optional<EnergyScope> scope) {
  Coverage time{.off = host.off};
  Duration read{};
  for (const HostEnergy& sum : host.energy) {
    if (scope && sum.scope != scope) continue;
    read += sum.metered;
    (is_sensor(sum.source) ? time.measured : time.modelled) += sum.metered;
  }
  time.unknown = std::max(host.known - host.off - read, Duration{});
  return time;
}

void add_source(std::vector<EnergySource>& sources, EnergySource source) {
  const auto place = std::ranges::lower_bound(sources, source);
  if (place == sources.end() || *place != source) sources.insert(place, source);
}

Parts measured_parts(std::span<const HostHistory> hosts, EnergyScope scope) {
  Parts measured;
  for (const HostHistory& host : hosts) {
    for (const HostEnergy& sum : host.energy)
      if (sum.scope == scope && is_sensor(sum.source)) measured += {sum.containers, sum.system, sum.idle};
  }
  return measured;
}

ScopeWorth worth_of(std::span<const HostHistory> hosts, EnergyScope scope) {
  ScopeWorth whole{scope};
  for (const HostHistory& host : hosts) {
    for (const ScopeWorth& own : host.worth)
      if (own.scope == scope)
        whole = {scope, whole.containers + own.containers, whole.system + own.system, whole.idle + own.idle};
  }
  return whole;
}

Line line_of(const HistoryRow& row) {
  Line line{.key = row.key, .measured = row.measured, .worth = row.worth, .cpu = row.cpu};
  if (row.kind == HistoryRow::Kind::unkeyed) line.kind = Kind::unkeyed;
  if (row.kind == HistoryRow::Kind::login) line.kind = Kind::login;
  (line.kind == Kind::login ? line.parts.system : line.parts.containers) = row.energy;
  return line;
}

std::vector<Line> itemised(const HistoryAnswer& answer, const Ledger& ledger) {
  const Parts& whole = ledger.total.parts;
  const Parts measured = measured_parts(answer.hosts, ledger.scope);
  const ScopeWorth worth = worth_of(answer.hosts, ledger.scope);
  Line unlisted{.kind = Kind::unlisted,
                .parts{.containers = whole.containers},
                .measured = measured.containers,
                .worth = worth.containers};
  Line system{.kind = Kind::system,
              .parts{.system = whole.system},
              .measured = measured.system,
              .worth = worth.system};
  std::vector<Line> lines;
  for (const HistoryRow& row : answer.rows) {
    if (row.scope != ledger.scope) continue;
    if (row.kind == HistoryRow::Kind::rest) {
      unlisted.cpu = row.cpu;
      continue;
    }
    const Line& line = lines.emplace_back(line_of(row));
    unlisted.parts.containers -= line.parts.containers;
    system.parts.system -= line.parts.system;
    Line& rest = line.kind == Kind::login ? system : unlisted;
    rest.measured -= line.measured;
    rest.worth -= line.worth;
  }
  if (std::abs(unlisted.energy().value) > rounding * whole.total().value) lines.push_back(unlisted);
  lines.push_back(system);
  lines.push_back(
      {.kind = Kind::idle, .parts{.idle = whole.idle}, .measured = measured.idle, .worth = worth.idle});
  for (Line& line : lines) {
    line.sources = ledger.total.sources;
    line.time = ledger.total.time;
  }
  return lines;
}

/// In proportion to each line's own energy. Where nothing ran, there is nobody to charge.
void share_overhead(std::vector<Line>& lines) {
  const auto is_overhead = [](const Line& line) { return line.kind >= Kind::system; };
  Line overhead;
  Joules own;
  for (const Line& line : lines) {
    if (is_overhead(line)) overhead.absorb(line);
    if (!is_overhead(line)) own += line.energy();
  }
  if (own <= Joules{}) return;
  std::erase_if(lines, is_overhead);
  for (Line& line : lines) {
    const double share = line.energy() / own;
    line.parts += {.system = overhead.parts.system * share, .idle = overhead.parts.idle * share};
    line.measured += overhead.measured * share;
    line.worth += overhead.worth * share;
  }
}

Ledger ledger_of(const ReportRequest& request, const HistoryAnswer& answer, EnergyScope scope) {
  Ledger ledger{.scope = scope};
  for (const HostHistory& host : answer.hosts) {
    std::optional<Line> line = host_line(host, scope);
    if (!line) continue;
    ledger.total.absorb(*line);
    ledger.total.time += line->time;
    ledger.lines.push_back(std::move(*line));
  }
  ledger.hosts = ledger.lines.size();
  if (request.query.by != Grouping::host) {
    ledger.lines = itemised(answer, ledger);
    if (request.share_overhead) share_overhead(ledger.lines);
  }
  std::ranges::stable_sort(ledger.lines, {},
                           [](const Line& line) { return std::pair(line.kind, -line.energy().value); });
  return ledger;
}

/// A sensor's idle power is taken before a model's, and then the one that was read for longer.
std::optional<Baseline> baseline_of(const HostHistory& host, const Rates& rates) {
  const auto rank = [](const HostEnergy& sum) {
    return std::pair(sum.metered > Duration{} && is_sensor(sum.source), sum.metered);
  };
  const auto best = std::ranges::max_element(host.energy, {}, rank);
  if (best == host.energy.end() || best->metered <= Duration{}) return std::nullopt;
  Baseline baseline{
      .scope = best->scope, .idle = best->idle / best->metered, .modelled = !is_sensor(best->source)};
  // What a host draws when off goes to its BMC and network card, which a CPU's figure never covered.
  if (baseline.scope == EnergyScope::host)
    baseline.standby = rates.standby.value_or(std::min(usual_standby, baseline.idle * most_standby_of_idle));
  return baseline;
}

Estimate estimate(const Baseline& baseline, Duration off, const Worth& of_a_watt, std::uint32_t boots,
                  const Rates& rates) {
  Estimate saving{.idle = baseline.idle * off,
                  .standby = baseline.standby * off,
                  .boots = baseline.idle * rates.boot_time * (boot_power_of_idle * boots)};
  if (off > Duration{}) saving.worth = of_a_watt * (saving.net() / off).value;
  return saving;
}

std::optional<KeptOn> culprit_of(const HostHistory& host) {
  std::optional<KeptOn> worst;
  for (const KeptOn& cause : host.kept_on) {
    if (cause.kind == KeptOn::Kind::job) continue;
    if (!worst || std::pair(cause.alone, cause.time) > std::pair(worst->alone, worst->time)) worst = cause;
  }
  return worst;
}

HostAccount account_of(HostHistory host, std::span<const HostHistory> earlier, const Rates& rates) {
  HostAccount account{.time = coverage_of(host, std::nullopt),
                      .baseline = baseline_of(host, rates),
                      .culprit = culprit_of(host)};
  if (!account.baseline) {
    const auto before = std::ranges::find(earlier, host.name, &HostHistory::name);
    if (before != earlier.end()) account.baseline = baseline_of(*before, rates);
    if (account.baseline) account.baseline->earlier = true;
  }
  if (account.baseline) {
    account.saved =
        estimate(*account.baseline, host.off_by_wattle, host.watt_off_by_wattle, host.boots, rates);
    account.could_save =
        estimate(*account.baseline, host.could_be_off, host.watt_could_be_off, host.lulls, rates);
    if (account.could_save->net() < Joules{}) account.could_save = Estimate{};
  }
  account.history = std::move(host);
  return account;
}

void add(Estimate& sum, const Estimate& part) {
  sum = {sum.idle + part.idle, sum.standby + part.standby, sum.boots + part.boots, sum.worth + part.worth};
}

std::optional<SavingTotal> saving_total(std::span<const HostAccount> hosts, EnergyScope scope) {
  std::optional<SavingTotal> total;
  for (const HostAccount& host : hosts) {
    if (!host.baseline || host.baseline->scope != scope) continue;
    if (!total) total = {.scope = scope};
    total->off += host.history.off_by_wattle;
    total->could_be_off += host.history.could_be_off;
    add(total->saved, *host.saved);
    add(total->could_save, *host.could_save);
    total->saved_modelled |= host.baseline->modelled && host.saved->net() != Joules{};
    total->could_save_modelled |= host.baseline->modelled && host.could_save->net() != Joules{};
  }
  return total;
}

}  // namespace

Tariffs Rates::tariffs() const {
  return {price_series ? price_series->tariff : nullptr, carbon_series ? carbon_series->tariff : nullptr};
}

std::optional<double> Rates::cost_of(Joules energy, const Worth& worth) const {
  if (price_series) return worth.price.amount * pue.value_or(1);
  return price ? std::optional(in_kwh(energy) * pue.value_or(1) * *price) : std::nullopt;
}

std::optional<double> Rates::grams_of(Joules energy, const Worth& worth) const {
  if (carbon_series) return worth.carbon.amount * pue.value_or(1);
  return carbon ? std::optional(in_kwh(energy) * pue.value_or(1) * *carbon) : std::nullopt;
}

Parts& Parts::operator+=(const Parts& other) {
  return *this = {containers + other.containers, system + other.system, idle + other.idle};
}

std::optional<double> Coverage::share(Duration Coverage::*part) const {
  const Duration on = measured + modelled + unknown;
  return on > Duration{} ? std::optional(to_seconds(this->*part) / to_seconds(on)) : std::nullopt;
}

Coverage& Coverage::operator+=(const Coverage& other) {
  return *this = {measured + other.measured, modelled + other.modelled, unknown + other.unknown,
                  off + other.off};
}

std::optional<double> Line::measured_share() const {
  if (energy() <= Joules{}) return std::nullopt;
  const double share = measured / energy();
  if (share < rounding) return 0;
  return share > 1 - rounding ? 1 : share;
}

void Line::absorb(const Line& other) {
  parts += other.parts;
  measured += other.measured;
  worth += other.worth;
  if (other.cpu) cpu = cpu.value_or(CoreSeconds{}) + *other.cpu;
  for (const EnergySource source : other.sources) add_source(sources, source);
}

std::optional<Joules> HostAccount::freed_without(const KeptOn& cause) const {
  if (!baseline) return std::nullopt;
  return std::max(baseline->idle - baseline->standby, Watts{}) * cause.alone;
}

Duration EnergyReport::on_record() const {
  Duration longest{};
  for (const HostAccount& host : hosts) longest = std::max(longest, host.history.known);
  return longest;
}

Worth EnergyReport::at_mean_rates(Joules energy) const {
  return request.rates.tariffs().worth_of(energy / (to - from), from, to);
}

std::optional<Line> host_line(const HostHistory& host, EnergyScope scope) {
  Line line{.key = host.name, .worth = worth_of({&host, 1}, scope).total(), .time = coverage_of(host, scope)};
  bool has_other_scope = false;
  for (const HostEnergy& sum : host.energy) {
    if (sum.metered <= Duration{} && sum.total() == Joules{}) continue;
    has_other_scope |= sum.scope != scope;
    if (sum.scope != scope) continue;
    line.parts += {sum.containers, sum.system, sum.idle};
    if (is_sensor(sum.source)) line.measured += sum.total();
    add_source(line.sources, sum.source);
  }
  if (line.sources.empty()) return std::nullopt;
  // The history does not say how a host's CPU time divides between its scopes.
  if (!has_other_scope) line.cpu = host.busy;
  return line;
}

EnergyReport make_report(ReportRequest request, HistoryAnswer answer, std::span<const HostHistory> earlier) {
  EnergyReport report{.from = answer.from, .to = answer.to, .timeline = std::move(answer.timeline)};
  for (const EnergyScope scope : scopes) {
    if (Ledger ledger = ledger_of(request, answer, scope); ledger.hosts > 0)
      report.ledgers.push_back(std::move(ledger));
  }
  for (HostHistory& host : answer.hosts)
    report.time += report.hosts.emplace_back(account_of(std::move(host), earlier, request.rates)).time;
  // Time, unlike energy, compares across scopes.
  std::ranges::stable_sort(report.hosts, std::greater{}, [](const HostAccount& host) {
    return std::pair(host.history.could_be_off, host.history.observed);
  });
  for (const EnergyScope scope : scopes)
    if (const auto total = saving_total(report.hosts, scope)) report.savings.push_back(*total);
  report.request = std::move(request);
  return report;
}

std::string_view name_of(Line::Kind kind) {
  constexpr std::array names{"keyed", "unkeyed", "unlisted", "login", "system", "idle"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(KeptOn::Kind kind) {
  constexpr std::array names{"job", "container", "login", "system"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string grouping_of(const HistoryQuery& query) {
  const std::string name(grouping_names.at(static_cast<std::size_t>(query.by)));
  return query.by == Grouping::label ? name + '=' + query.label : name;
}

}  // namespace wattle::report
