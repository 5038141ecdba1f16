#include "cli/study/terms.hpp"

#include <fmt/core.h>

#include "cli/study/measures.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/grid/rate_source.hpp"
#include "platform/reading/fields.hpp"
#include "report/numbers.hpp"

namespace wattle::study {
namespace {

Result<Time> parse_start(std::string_view text) {
  if (const auto time = platform::read_date(trimmed(text), platform::DateOrder::unknown)) return *time;
  return fail(in_quotes(text) + " is not a date", "", "write it like 2025-06-01 or 2025-06-01T08:00-05:00");
}

}  // namespace

Result<> Terms::set(std::string_view key, std::string_view text, const std::filesystem::path& folder) {
  if (key == "currency") {
    currency_ = text;
    return {};
  }
  if (key == "start") return parse_start(text).map([&](Time time) { start_ = time; });
  const bool is_price = key == "price";
  return platform::read_rate(text, is_price ? platform::RateKind::price : platform::RateKind::carbon, folder)
      .map([&](Rate rate) { (is_price ? price_ : carbon_) = std::move(rate); });
}

Result<> Terms::settle() {
  // An empty optional is less than any time.
  std::optional<Time> latest_opening;
  for (const Rate* rate : {&price_, &carbon_})
    if (rate->series) latest_opening = std::max(latest_opening, rate->tariff()->start());
  if (!start_) start_ = latest_opening;

  // Daily schedules need no date, only a local midnight.
  const Time origin = start_.value_or(Time{} - platform::local_offset(Time{}));
  for (const auto& [rate, tariff] : {std::pair{&price_, &tariffs_.price}, {&carbon_, &tariffs_.carbon}}) {
    if (!rate->series) continue;
    const Tariff& own = *rate->series->tariff;
    if (own.start() && (origin < *own.start() || origin >= *own.end()))
      return fail(fmt::format("the simulation would begin at {}", to_text(origin)),
                  fmt::format("{} runs from {} to {}", printable(rate->series->file), to_text(*own.start()),
                              to_text(*own.end())),
                  "give a --start that every series covers");
    *tariff = std::make_shared<const Tariff>(own.counted_from(origin));
  }
  return {};
}

std::optional<double> Terms::flat_price() const { return price_ ? price_.flat : default_price; }

std::string Terms::currency_sign() const {
  if (!currency_.empty() || price_.flat) return currency_;
  return price_.series ? price_.series->currency : "$";
}

std::vector<std::string> Terms::files() const {
  std::vector<std::string> names;
  for (const Rate* rate : {&price_, &carbon_})
    if (rate->series && !rate->series->file.empty()) names.push_back(rate->series->file);
  return names;
}

std::vector<std::string> Terms::assumptions() const {
  std::vector<std::string> sentences;
  if (!price_)
    sentences.push_back(fmt::format("A kWh costs {}; --price changes that.",
                                    report::money(default_price, currency_sign(), 2)));
  if (price_.series) sentences.push_back(fmt::format("The price follows {}.", price_.series->reading));
  if (carbon_.series) sentences.push_back(fmt::format("CO2e follows {}.", carbon_.series->reading));
  if (price_.series || carbon_.series)
    sentences.push_back(fmt::format("The simulation begins at {}; --start changes that.",
                                    start_ ? to_text(*start_) : "midnight"));
  return sentences;
}

Worth Terms::worth_until(const sim::RunResult& result, Duration span) const {
  return result.worth + tariffs_.worth_of(result.resting_power, Time(result.span), Time(span));
}

double Terms::cost_of(const sim::RunResult& result, Duration span) const {
  const std::optional<double> flat = flat_price();
  return flat ? kwh(energy_until(result, span)) * *flat : worth_until(result, span).price.amount;
}

std::optional<double> Terms::grams_of(const sim::RunResult& result, Duration span) const {
  if (!carbon_) return std::nullopt;
  return carbon_.flat ? kwh(energy_until(result, span)) * *carbon_.flat
                      : worth_until(result, span).carbon.amount;
}

std::vector<std::string> Terms::gaps_in(const sim::RunResult& result, Duration span) const {
  const Worth worth = worth_until(result, span);
  std::vector<std::string> sentences;
  const auto add = [&](std::string_view series, std::string_view figure, const Charge& charge) {
    if (charge.uncovered <= Joules{}) return;
    sentences.push_back(
        fmt::format("{} of the energy was used when the {} series has no value, and is left out of the {}.",
                    report::percent(charge.uncovered / energy_until(result, span)), series, figure));
  };
  add("price", "cost", worth.price);
  add("carbon", "CO2e", worth.carbon);
  return sentences;
}

}  // namespace wattle::study
