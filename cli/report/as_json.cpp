#include "cli/report/as_json.hpp"

#include <nlohmann/json.hpp>

#include "cli/or_null.hpp"
#include "core/text.hpp"
#include "report/energy_words.hpp"

namespace wattle::cli {
namespace {

using namespace report;

constexpr int format_version = 1;

Json list_of(const auto& items, auto json_of) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(json_of(item));
  return list;
}

Json amount(Joules energy, const Worth& worth, const Rates& rates) {
  Json json{{"kwh", in_kwh(energy)},
            {"cost", or_null(rates.cost_of(energy, worth))},
            {"co2e_grams", or_null(rates.grams_of(energy, worth))}};
  if (rates.price_series) json["kwh_without_price"] = in_kwh(worth.price.uncovered);
  if (rates.carbon_series) json["kwh_without_carbon"] = in_kwh(worth.carbon.uncovered);
  return json;
}

Json json_of(const std::optional<RateSeries>& series, const EnergyReport& report) {
  if (!series) return nullptr;
  return {{"source", series->source},
          {"sha256", or_null(series->sha256)},
          {"uncovered_seconds", to_seconds(series->tariff->uncovered(report.from, report.to))}};
}

Json json_of(const Parts& parts) {
  return {{"containers_kwh", in_kwh(parts.containers)},
          {"system_kwh", in_kwh(parts.system)},
          {"idle_kwh", in_kwh(parts.idle)}};
}

Json json_of(const Coverage& time) {
  return {{"measured_seconds", to_seconds(time.measured)},
          {"modelled_seconds", to_seconds(time.modelled)},
          {"unknown_seconds", to_seconds(time.unknown)},
          {"off_seconds", to_seconds(time.off)},
          {"measured_share", or_null(time.share(&Coverage::measured))}};
}

Json figures_of(const Line& line, const Rates& rates) {
  Json json = amount(line.energy(), line.worth, rates);
  json.update(json_of(line.parts));
  json["cpu_seconds"] = line.cpu ? Json(line.cpu->value) : Json();
  json["measured_energy_share"] = or_null(line.measured_share());
  json["measured_time_share"] = or_null(line.time.share(&Coverage::measured));
  json["sources"] = list_of(line.sources, [](EnergySource source) { return name_of(source); });
  return json;
}

Json json_of(const Ledger& ledger, const Rates& rates) {
  const auto row = [&](const Line& line) {
    Json json{{"kind", name_of(line.kind)}, {"name", or_null(line.key)}};
    json.update(figures_of(line, rates));
    return json;
  };
  return {{"scope", name_of(ledger.scope)},
          {"hosts", ledger.hosts},
          {"time", json_of(ledger.total.time)},
          {"total", figures_of(ledger.total, rates)},
          {"rows", list_of(ledger.lines, row)}};
}

Json json_of(const std::optional<Estimate>& estimate, const Rates& rates) {
  if (!estimate) return nullptr;
  Json json = amount(estimate->net(), estimate->worth, rates);
  json["idle_kwh"] = in_kwh(estimate->idle);
  json["standby_kwh"] = in_kwh(estimate->standby);
  json["boots_kwh"] = in_kwh(estimate->boots);
  return json;
}

Json json_of(const std::optional<Baseline>& baseline) {
  if (!baseline) return nullptr;
  return {{"scope", name_of(baseline->scope)},
          {"idle_watts", baseline->idle.value},
          {"standby_watts", baseline->standby.value},
          {"modelled", baseline->modelled},
          {"from_before_period", baseline->earlier}};
}

Json json_of(const HostAccount& host, const EnergyReport& report) {
  const Rates& rates = report.request.rates;
  const HostHistory& history = host.history;
  const auto cause = [&](const KeptOn& each) {
    const auto freed = host.freed_without(each);
    return Json{{"kind", name_of(each.kind)},
                {"name", or_null(each.name)},
                {"seconds", to_seconds(each.time)},
                {"alone_seconds", to_seconds(each.alone)},
                {"worth_at_most", freed ? amount(*freed, report.at_mean_rates(*freed), rates) : Json()},
                {"cure", or_null(cure_for(each))}};
  };
  Json energy = Json::array();
  for (const EnergyScope scope : {EnergyScope::host, EnergyScope::cpu}) {
    const auto line = host_line(history, scope);
    if (!line) continue;
    energy.push_back({{"scope", name_of(scope)}});
    energy.back().update(figures_of(*line, rates));
  }
  return {{"name", history.name},
          {"state", or_null(history.state)},
          {"time", json_of(host.time)},
          {"energy", energy},
          {"on_seconds", to_seconds(history.observed)},
          {"baseline", json_of(host.baseline)},
          {"off_by_wattle_seconds", to_seconds(history.off_by_wattle)},
          {"boots", history.boots},
          {"saved", json_of(host.saved, rates)},
          {"could_be_off_seconds", to_seconds(history.could_be_off)},
          {"lulls", history.lulls},
          {"could_save", json_of(host.could_save, rates)},
          {"culprit", host.culprit ? cause(*host.culprit) : Json()},
          {"kept_on", list_of(history.kept_on, cause)}};
}

Json json_of(const SavingTotal& total, const Rates& rates) {
  return {{"scope", name_of(total.scope)},
          {"off_by_wattle_seconds", to_seconds(total.off)},
          {"saved", json_of(total.saved, rates)},
          {"saved_is_modelled", total.saved_modelled},
          {"could_be_off_seconds", to_seconds(total.could_be_off)},
          {"could_save", json_of(total.could_save, rates)},
          {"could_save_is_modelled", total.could_save_modelled}};
}

Json json_of(const HistoryStep& step) {
  const auto sum = [](const HostEnergy& each) {
    Json json{{"scope", name_of(each.scope)}, {"source", name_of(each.source)}};
    json.update(json_of(Parts{each.containers, each.system, each.idle}));
    return json;
  };
  return {{"start", to_text(step.start)},        {"seconds", to_seconds(step.length)},
          {"energy", list_of(step.energy, sum)}, {"on_seconds", to_seconds(step.observed)},
          {"off_seconds", to_seconds(step.off)}, {"could_be_off_seconds", to_seconds(step.could_be_off)}};
}

}  // namespace

Json as_json(const EnergyReport& report) {
  const ReportRequest& request = report.request;
  const Rates& rates = request.rates;
  const auto priced = [&](const auto& item) { return json_of(item, rates); };
  return {{"version", format_version},
          {"of", request.cluster ? "cluster" : "host"},
          {"origin", request.origin},
          {"from", to_text(report.from)},
          {"to", to_text(report.to)},
          {"by", grouping_of(request.query)},
          {"share_overhead", request.share_overhead},
          {"rates",
           {{"price_per_kwh", or_null(rates.price)},
            {"currency", or_null(rates.currency)},
            {"carbon_grams_per_kwh", or_null(rates.carbon)},
            {"carbon_origin", or_null(rates.carbon_origin)},
            {"carbon_year", or_null(rates.carbon_year)},
            {"carbon_method", or_null(rates.carbon_method)},
            {"price_series", json_of(rates.price_series, report)},
            {"carbon_series", json_of(rates.carbon_series, report)},
            {"pue", or_null(rates.pue)}}},
          {"warnings", warnings_of(report)},
          {"time", json_of(report.time)},
          {"scopes", list_of(report.ledgers, priced)},
          {"savings",
           {{"baseline", "always-on"},
            {"idle_after_seconds", to_seconds(request.query.idle_after)},
            {"boot_seconds", to_seconds(rates.boot_time)},
            {"scopes", list_of(report.savings, priced)}}},
          {"hosts", list_of(report.hosts, [&](const HostAccount& host) { return json_of(host, report); })},
          {"timeline", list_of(report.timeline, [](const HistoryStep& step) { return json_of(step); })}};
}

}  // namespace wattle::cli
