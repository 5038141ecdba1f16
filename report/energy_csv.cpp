#include <fmt/format.h>

#include "core/text.hpp"
#include "report/energy_formats.hpp"
#include "report/energy_words.hpp"
#include "report/table.hpp"

namespace wattle::report {
namespace {

/// Its columns' names and its cells. What is not known is an empty cell.
class Record {
 public:
  void text(std::string_view name, std::string_view value) { add(name, csv_cell(value)); }
  void number(std::string_view name, std::optional<double> value) {
    add(name, value ? fmt::format("{:.12g}", *value) : "");
  }
  void amount(const std::string& prefix, std::optional<Joules> energy, const Worth& worth,
              const Rates& rates) {
    number(prefix + "kwh", energy ? std::optional(in_kwh(*energy)) : std::nullopt);
    if (rates.has_price()) number(prefix + "cost", energy ? rates.cost_of(*energy, worth) : std::nullopt);
    if (rates.has_carbon())
      number(prefix + "co2e_grams", energy ? rates.grams_of(*energy, worth) : std::nullopt);
    if (rates.price_series) number(prefix + "kwh_without_price", in_kwh(worth.price.uncovered));
    if (rates.carbon_series) number(prefix + "kwh_without_carbon", in_kwh(worth.carbon.uncovered));
  }

  [[nodiscard]] std::string header() const { return names_.substr(1) + '\n'; }
  [[nodiscard]] std::string line() const { return cells_.substr(1) + '\n'; }

 private:
  void add(std::string_view name, std::string_view cell) {
    names_.append(",").append(name);
    cells_.append(",").append(cell);
  }

  std::string names_;
  std::string cells_;
};

Record dated(const EnergyReport& report) {
  Record record;
  record.text("from", to_text(report.from));
  record.text("to", to_text(report.to));
  return record;
}

void add_rates(Record& record, const Rates& rates) {
  record.number("pue", rates.pue);
  if (rates.has_price()) {
    record.number("price_per_kwh", rates.price);
    record.text("currency", rates.currency);
    if (rates.price_series) record.text("price_series", rates.price_series->source);
  }
  if (!rates.has_carbon()) return;
  record.number("carbon_grams_per_kwh", rates.carbon);
  record.text("carbon_origin", rates.carbon_origin);
  record.number("carbon_year", rates.carbon_year);
  record.text("carbon_method", rates.carbon_method);
  if (rates.carbon_series) record.text("carbon_series", rates.carbon_series->source);
}

Record record_of(const EnergyReport& report, const Ledger& ledger, const Line& line) {
  const HistoryQuery& query = report.request.query;
  const std::string only_host = report.hosts.size() == 1 ? report.hosts.front().history.name : "";
  Record record = dated(report);
  record.text("host", query.by == Grouping::host ? line.key : only_host);
  record.text("by", grouping_of(query));
  record.text("kind", name_of(line.kind));
  record.text("name", line.key);
  record.text("scope", name_of(ledger.scope));
  record.text("source", sources_of(line));
  record.amount("", line.energy(), line.worth, report.request.rates);
  record.number("containers_kwh", in_kwh(line.parts.containers));
  record.number("system_kwh", in_kwh(line.parts.system));
  record.number("idle_kwh", in_kwh(line.parts.idle));
  record.number("cpu_seconds", line.cpu ? std::optional(line.cpu->value) : std::nullopt);
  record.number("measured_energy_share", line.measured_share());
  record.number("measured_time_share", line.time.share(&Coverage::measured));
  record.number("modelled_time_share", line.time.share(&Coverage::modelled));
  record.number("unknown_time_share", line.time.share(&Coverage::unknown));
  record.amount("scope_total_", ledger.total.energy(), ledger.total.worth, report.request.rates);
  add_rates(record, report.request.rates);
  return record;
}

Record record_of(const EnergyReport& report, const HostAccount& host) {
  const Rates& rates = report.request.rates;
  const HostHistory& history = host.history;
  const std::optional<Baseline>& baseline = host.baseline;
  const auto net = [](const std::optional<Estimate>& estimate) {
    return estimate ? std::optional(estimate->net()) : std::nullopt;
  };
  Record record = dated(report);
  record.text("host", history.name);
  record.text("state", history.state);
  record.text("baseline", "always-on");
  record.text("scope", baseline ? name_of(baseline->scope) : "");
  record.text("modelled", baseline ? fmt::format("{}", baseline->modelled) : "");
  record.number("idle_watts", baseline ? std::optional(baseline->idle.value) : std::nullopt);
  record.number("standby_watts", baseline ? std::optional(baseline->standby.value) : std::nullopt);
  record.number("boot_seconds", to_seconds(rates.boot_time));
  record.number("on_hours", in_hours(history.observed));
  record.number("off_hours", in_hours(history.off));
  record.number("off_by_wattle_hours", in_hours(history.off_by_wattle));
  record.number("boots", history.boots);
  record.amount("saved_", net(host.saved), host.saved.value_or(Estimate{}).worth, rates);
  record.number("could_be_off_hours", in_hours(history.could_be_off));
  record.number("lulls", history.lulls);
  record.amount("could_save_", net(host.could_save), host.could_save.value_or(Estimate{}).worth, rates);
  record.text("culprit_kind", host.culprit ? name_of(host.culprit->kind) : "");
  record.text("culprit", host.culprit ? host.culprit->name : "");
  record.number("culprit_alone_hours",
                host.culprit ? std::optional(in_hours(host.culprit->alone)) : std::nullopt);
  const std::optional<Joules> freed = host.culprit ? host.freed_without(*host.culprit) : std::nullopt;
  record.amount("culprit_", freed, report.at_mean_rates(freed.value_or(Joules{})), rates);
  add_rates(record, rates);
  return record;
}

}  // namespace

std::string as_csv(const EnergyReport& report) {
  std::string text = record_of(report, {}, {}).header();
  for (const Ledger& ledger : report.ledgers)
    for (const Line& line : ledger.lines) text += record_of(report, ledger, line).line();
  return text;
}

std::string savings_as_csv(const EnergyReport& report) {
  std::string text = record_of(report, {}).header();
  for (const HostAccount& host : report.hosts) text += record_of(report, host).line();
  return text;
}

}  // namespace wattle::report
