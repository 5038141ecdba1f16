#include "report/energy_words.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/numbers.hpp"

namespace wattle::report {
namespace {

/// Restarts leave short gaps, which are stated with the totals but are no cause for alarm.
constexpr double most_quiet_unknown = 0.05;
/// A host's latest minute is not yet stored.
constexpr Duration usual_lag = 2min;
constexpr std::size_t longest_name = 80;

std::string moment_of(Time time) {
  const std::string text = minute_of(time);
  return text.ends_with(" 00:00") ? text.substr(0, text.find(' ')) : text;
}

std::string qualifier(EnergyScope scope, bool modelled, const EnergyReport& report) {
  std::string words = scope == EnergyScope::cpu ? ", counting CPUs only" : "";
  const bool any_sensor = std::ranges::any_of(report.hosts, [&](const HostAccount& host) {
    return host.baseline && host.baseline->scope == scope && !host.baseline->modelled;
  });
  if (modelled) words += any_sensor ? "; this rests in part on a model" : "; this rests on a model";
  return words;
}

std::string saved_sentence(const SavingTotal& total, const EnergyReport& report) {
  const Rates& rates = report.request.rates;
  const Joules net = total.saved.net();
  return fmt::format("wattle kept hosts off for {}. Against always on, that {} {}{}.", hours_of(total.off),
                     net < Joules{} ? "cost an extra" : "saved about",
                     worth_of({std::abs(net.value)}, total.saved.worth * (net < Joules{} ? -1 : 1), rates),
                     qualifier(total.scope, total.saved_modelled, report));
}

std::string could_save_sentence(const SavingTotal& total, const EnergyReport& report) {
  const std::string opening =
      fmt::format("{} could have been off for {}{}", report.hosts.size() == 1 ? "The host" : "Hosts",
                  total.off > Duration{} ? "another " : "", hours_of(total.could_be_off));
  if (total.could_save.net() <= Joules{})
    return fmt::format("{}, but the boots would cost more than that saves{}.", opening,
                       qualifier(total.scope, false, report));
  return fmt::format("{}, which would save about {}{}.", opening,
                     worth_of(total.could_save.net(), total.could_save.worth, report.request.rates),
                     qualifier(total.scope, total.could_save_modelled, report));
}

std::string carbon_note(const Rates& rates) {
  if (!rates.has_carbon()) return "For CO2e, give your grid’s grams for a kWh with --carbon.";
  const bool cited = !rates.carbon_origin.empty() && rates.carbon_year && !rates.carbon_method.empty();
  return fmt::format("CO2e {} ({}, {}, {}).{}",
                     rates.carbon ? fmt::format("is at {} g a kWh", *rates.carbon)
                                  : "follows " + rates.carbon_series->reading,
                     rates.carbon_origin.empty() ? "origin not stated" : rates.carbon_origin,
                     rates.carbon_year ? std::to_string(*rates.carbon_year) : "year not stated",
                     rates.carbon_method.empty() ? "method not stated" : rates.carbon_method + "-based",
                     cited ? "" : " An audit needs --carbon-origin, --carbon-year and --carbon-method.");
}

void warn_of_gaps(const EnergyReport& report, const RateSeries& series, Charge Worth::*charge,
                  std::string_view name, std::vector<std::string>& warnings) {
  const Duration uncovered = series.tariff->uncovered(report.from, report.to);
  if (uncovered == Duration{}) return;
  std::vector<std::string> used;
  used.reserve(report.ledgers.size());
  for (const Ledger& ledger : report.ledgers)
    used.push_back(
        fmt::format(" {} ({})", figure((ledger.total.worth.*charge).uncovered), scope_words(ledger.scope)));
  warnings.push_back(
      fmt::format("The series for {0} has no value for {1} of the period. No figure of {0} counts what was "
                  "used or saved then{2}{3}.",
                  name, hours_of(uncovered), used.empty() ? "" : "; used were", fmt::join(used, " and")));
}

}  // namespace

std::string subject_of(const EnergyReport& report) {
  if (report.request.cluster)
    return report.request.query.hosts.empty() ? "the cluster" : "part of the cluster";
  if (report.hosts.size() > 1) return counted(report.hosts.size(), "host");
  return report.hosts.size() == 1 ? "host " + report.hosts.front().history.name : "this host";
}

std::string minute_of(Time time) {
  return fmt::format("{:%F %R}", fmt::gmtime(static_cast<std::time_t>(time.time_since_epoch() / 1s)));
}

std::string period_of(const EnergyReport& report) {
  return fmt::format("{} to {} UTC", moment_of(report.from), moment_of(report.to));
}

std::string span_words(Duration span) {
  const auto count = [&](Duration unit) { return static_cast<std::uint64_t>((span + unit / 2) / unit); };
  if (span >= 48h) return counted(count(24h), "day");
  if (span >= 2h) return counted(count(1h), "hour");
  return span >= 2min ? counted(count(1min), "minute") : counted(count(1s), "second");
}

std::string hours_of(Duration span) {
  if (span != Duration{} && span < 1h) return figure(span);
  return Scale{3600, "h", span > Duration{} && span < 10h ? 1 : 0}.text(to_seconds(span));
}

std::string_view scope_words(EnergyScope scope) {
  return scope == EnergyScope::cpu ? "CPU only" : "whole host";
}

std::string sources_of(const Line& line) {
  std::string text;
  for (const EnergySource source : line.sources) text.append(text.empty() ? "" : "+").append(name_of(source));
  return text;
}

std::string coverage_words(const Coverage& time) {
  const auto measured = time.share(&Coverage::measured);
  if (!measured) return "never on";
  std::string text = percent(*measured) + " measured";
  if (time.modelled > Duration{}) text += ", " + percent(*time.share(&Coverage::modelled)) + " modelled";
  if (time.unknown > Duration{}) text += ", " + percent(*time.share(&Coverage::unknown)) + " unknown";
  return text;
}

std::string cost_words(double cost, const Rates& rates) {
  if (cost > 0 && cost < 0.005) return "<" + money(0.01, rates.currency, 2);
  return money(cost, rates.currency, std::abs(cost) < 1000 ? 2 : 0);
}

std::string carbon_words(double grams) { return Scale::of_grams(grams).text(grams); }

std::string worth_of(Joules energy, const Worth& worth, const Rates& rates) {
  const auto extent = [](const Charge& charge) {
    return charge.uncovered == Joules{} ? "" : " where rates are known";
  };
  std::vector<std::string> words;
  // A bare number would not read as money.
  if (const auto cost = rates.cost_of(energy, worth))
    words.push_back((rates.currency.empty() ? "costing " : "") + cost_words(*cost, rates) +
                    extent(worth.price));
  if (const auto grams = rates.grams_of(energy, worth))
    words.push_back(carbon_words(*grams) + " CO2e" + extent(worth.carbon));
  return words.empty() ? figure(energy) : fmt::format("{} ({})", figure(energy), fmt::join(words, ", "));
}

std::string cause_words(const KeptOn& cause) {
  if (cause.kind == KeptOn::Kind::system) return "load outside containers";
  if (cause.name.empty()) return fmt::format("other {}s", name_of(cause.kind));
  return fmt::format("{} {}", name_of(cause.kind), shortened(cause.name, longest_name));
}

std::string cure_for(const KeptOn& cause) {
  switch (cause.kind) {
    case KeptOn::Kind::job: return {};
    case KeptOn::Kind::container:
      return "If it may stop with the host, add it to `power.ignore_containers` in the agent’s "
             "configuration; if not, move it to a host that stays on.";
    case KeptOn::Kind::login: return "End sessions that are left open: `loginctl list-sessions` shows them.";
    case KeptOn::Kind::system: return "`systemd-cgtop` shows which service is busy.";
  }
  return {};
}

std::vector<std::string> saving_sentences(const EnergyReport& report) {
  std::vector<std::string> sentences;
  for (const SavingTotal& total : report.savings) {
    if (total.off > Duration{} || total.saved.net() != Joules{})
      sentences.push_back(saved_sentence(total, report));
    if (total.could_be_off > Duration{}) sentences.push_back(could_save_sentence(total, report));
  }
  Duration unvalued{};
  for (const HostAccount& host : report.hosts)
    if (!host.baseline) unvalued += host.history.off_by_wattle + host.history.could_be_off;
  if (unvalued > Duration{}) {
    sentences.push_back(
        fmt::format("Hosts whose idle power is unknown were or could have been off for {}, "
                    "which is given no value.",
                    hours_of(unvalued)));
  }
  if (sentences.empty()) {
    sentences.push_back(
        fmt::format("{} free for longer than {}, so there was nothing to save by switching off.",
                    report.hosts.size() == 1 ? "The host was never" : "No host was ever",
                    to_text(report.request.query.idle_after)));
  }
  return sentences;
}

std::vector<std::string> saving_method(const EnergyReport& report) {
  const Rates& rates = report.request.rates;
  std::vector<std::string> notes{
      "The baseline is “always on”: each host left on at its own idle power. Only verified time off that "
      "wattle caused counts as saved.",
      fmt::format("A host could have been off once nothing had kept it on for {} (--idle-after).",
                  to_text(report.request.query.idle_after)),
      fmt::format(
          "Assumed, and taken off: a standby draw of {} (--standby), and for each boot {} (--boot-time) at "
          "{} times idle power.",
          rates.standby ? fmt::format("{} W", rates.standby->value)
                        : fmt::format("{} W, or {} of idle power if that is less", usual_standby.value,
                                      percent(most_standby_of_idle)),
          to_text(rates.boot_time), boot_power_of_idle)};
  if (std::ranges::count(report.savings, EnergyScope::cpu, &SavingTotal::scope) > 0)
    notes.emplace_back("CPU-only savings leave out the rest of the host, and so its standby draw too.");
  return notes;
}

std::vector<std::string> gaps_of(const EnergyReport& report) {
  std::vector<std::string> warnings;
  const Rates& rates = report.request.rates;
  if (rates.price_series) warn_of_gaps(report, *rates.price_series, &Worth::price, "money", warnings);
  if (rates.carbon_series) warn_of_gaps(report, *rates.carbon_series, &Worth::carbon, "CO2e", warnings);
  return warnings;
}

std::vector<std::string> warnings_of(const EnergyReport& report) {
  std::vector<std::string> warnings;
  if (report.ledgers.size() > 1) {
    warnings.emplace_back(
        "Some figures cover whole hosts and some only CPUs. They have separate totals, which "
        "must not be added.");
  } else if (!report.ledgers.empty() && report.ledgers.front().scope == EnergyScope::cpu) {
    warnings.emplace_back(
        "These figures cover only CPUs. Disks, fans and the power supply are not in them, so "
        "the bill is higher.");
  }
  if (report.time.modelled > Duration{}) {
    warnings.push_back(
        fmt::format("For {} of the time on, energy comes from a model and not from a sensor. "
                    "`wattle sensors` shows what a host can measure.",
                    percent(*report.time.share(&Coverage::modelled))));
  }
  if (const auto unknown = report.time.share(&Coverage::unknown);
      unknown > most_quiet_unknown && report.time.unknown > usual_lag * std::ssize(report.hosts)) {
    warnings.push_back(
        fmt::format("For {} ({} of the time not known to be off) there is no reading. What was "
                    "used then is in no total.",
                    hours_of(report.time.unknown), percent(*unknown)));
  }
  for (std::string& gap : gaps_of(report)) warnings.push_back(std::move(gap));
  return warnings;
}

std::vector<std::string> rate_notes(const EnergyReport& report) {
  const Rates& rates = report.request.rates;
  if (!rates.has_price() && !rates.has_carbon()) {
    return {
        "For money and CO2e, give your own rates: --price AMOUNT --currency SIGN --carbon GRAMS for a kWh, "
        "or keep them in /etc/wattle/rates.toml."};
  }
  std::vector<std::string> notes;
  if (rates.price) {
    int decimals = 2;
    while (decimals < 6 && std::abs(std::remainder(*rates.price, std::pow(10, -decimals))) > 1e-9) ++decimals;
    notes.push_back(fmt::format("A kWh costs {}.", money(*rates.price, rates.currency, decimals)));
  } else if (rates.price_series) {
    notes.push_back(fmt::format("The price follows {}.", rates.price_series->reading));
  } else {
    notes.emplace_back("For money, give the price of a kWh with --price and --currency.");
  }
  notes.push_back(carbon_note(rates));
  notes.push_back(
      rates.pue
          ? fmt::format("Money and CO2e include the building, at a PUE of {}; energy does not.", *rates.pue)
          : "Cooling and the rest of the building are left out; --pue adds them.");
  return notes;
}

std::string why_empty(const EnergyReport& report) {
  if (report.time.off > Duration{} && report.time.unknown == Duration{}) return "Every host was off.";
  return "History is written while wattle-agent runs, unless its configuration turns that off. Try an "
         "earlier --since; `wattle audit` measures a host now.";
}

}  // namespace wattle::report
