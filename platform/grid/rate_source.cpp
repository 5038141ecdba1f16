#include "platform/grid/rate_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/grid/series_file.hpp"
#include "platform/reading/fields.hpp"

namespace wattle::platform {
namespace {

using Text = std::string_view;

Result<double> parse_number(Text text, double least, double most) {
  const Text digits = trimmed(text);
  double value = 0;
  const auto parsed = std::from_chars(digits.begin(), digits.end(), value);
  if (parsed.ec == std::errc{} && parsed.ptr == digits.end() && value >= least && value <= most) return value;
  return fail(fmt::format("{} is not a number from {} to {}", in_quotes(text), least, most), "",
              text.find(',') == Text::npos ? "" : "write a point before the decimals");
}

Result<double> parse_carbon(Text text) {
  constexpr double most_kilograms = 2;
  const std::string lower = lower_case(trimmed(text));
  Text number = lower;
  if (number.ends_with("/kwh")) number.remove_suffix(4);
  if (number.ends_with("kg")) {
    return parse_number(number.substr(0, number.size() - 2), 0, most_grams / 1000).map([](double kilograms) {
      return kilograms * 1000;
    });
  }
  if (number.ends_with('g')) return parse_number(number.substr(0, number.size() - 1), 0, most_grams);
  auto grams = parse_number(number, 0, most_grams);
  // Many published factors are in kilograms, and taking one for grams would be wrong a thousandfold.
  if (grams && *grams > 0 && *grams < most_kilograms)
    return fail(in_quotes(text) + " may be grams or kilograms", "",
                fmt::format(R"(write "{0}kg" or "{0}g")", *grams));
  return grams;
}

bool looks_like_number(Text text) {
  const std::string lower = lower_case(text);
  Text number = lower;
  for (const Text unit : {"/kwh", "kg", "g"})
    if (number.ends_with(unit)) number.remove_suffix(unit.size());
  return number.find_first_not_of("0123456789.,+-e ") == Text::npos;
}

bool looks_like_schedule(Text text) {
  const std::size_t after = text.find_first_not_of("0123456789");
  return after > 0 && after <= 2 && (text[after] == ':' || text[after] == '=');
}

Result<DailySchedule> parse_schedule(Text text, RateKind kind) {
  DailySchedule steps;
  for (const Text entry : split(text, text.find(';') == Text::npos ? ',' : ';')) {
    const std::vector<Text> sides = split(entry, '=');
    const auto from = sides.size() == 2 ? read_time_of_day(trimmed(sides[0])) : std::nullopt;
    if (!from || *from >= 24h)
      return fail(in_quotes(trimmed(entry)) + " is not a time of day and its rate", "",
                  "write the schedule like 07:00=0.30,22:00=0.12, with a point before the decimals");
    const auto value = kind == RateKind::price ? parse_number(sides[1], -highest_price, highest_price)
                                               : parse_carbon(sides[1]);
    if (!value) return fail(value.error());
    if (std::ranges::count(steps, *from, &Tariff::DailyStep::from) > 0)
      return fail(in_quotes(trimmed(sides[0])) + " is in the schedule twice", "", "keep one");
    steps.push_back({*from, *value});
  }
  std::ranges::sort(steps, {}, &Tariff::DailyStep::from);
  return steps;
}

struct Option {
  Text key;
  std::string SeriesFile::*value;
  Text choices;  ///< Empty if any text will do.
};

constexpr std::array options{
    Option{"column", &SeriesFile::column, ""},      Option{"time", &SeriesFile::time, ""},
    Option{"unit", &SeriesFile::unit, ""},          Option{"marks", &SeriesFile::marks, "start|end"},
    Option{"zone", &SeriesFile::zone, "utc|local"}, Option{"gaps", &SeriesFile::gaps, "hold"}};

Result<SeriesFile> parse_file(Text text, RateKind kind) {
  SeriesFile file;
  std::string* last = &file.path;
  for (const Text part : split(text, ',')) {
    const std::size_t equals = part.find('=');
    // A name may hold commas itself.
    if (file.path.empty() || equals == Text::npos) {
      last->append(last->empty() ? "" : ",").append(part);
      continue;
    }
    const std::string key = lower_case(trimmed(part.substr(0, equals)));
    const auto* option = std::ranges::find(options, key, &Option::key);
    if (option == options.end())
      return fail(in_quotes(key) + " is no option of a series", "",
                  "those are column, time, unit, marks, zone and gaps");
    last = &(file.*option->value = trimmed(part.substr(equals + 1)));
  }
  for (const Option& option : options) {
    std::string& value = file.*option.value;
    if (option.choices.empty() || value.empty()) continue;
    value = lower_case(value);
    if (!is_among(value, split(option.choices, '|')))
      return fail(fmt::format("{} cannot be {}", option.key, in_quotes(value)), "",
                  fmt::format("write {}={}", option.key, option.choices));
  }
  if (!file.unit.empty() && !unit_in(file.unit, kind))
    return fail("the unit " + in_quotes(file.unit) + " is not understood", "", unit_cure(kind));
  return file;
}

}  // namespace

Result<RateSource> parse_rate_source(Text text, RateKind kind) {
  const auto as_source = [](auto parsed) { return RateSource(std::move(parsed)); };
  text = trimmed(text);
  if (looks_like_number(text))
    return (kind == RateKind::price ? parse_number(text, 0, highest_price) : parse_carbon(text))
        .map(as_source);
  if (looks_like_schedule(text)) return parse_schedule(text, kind).map(as_source);
  return parse_file(text, kind).map(as_source);
}

Result<Rate> read_rate(Text text, RateKind kind, const std::filesystem::path& folder) {
  auto source = parse_rate_source(text, kind);
  if (!source) return fail(source.error());
  if (const double* flat = std::get_if<double>(&*source)) return Rate{.flat = *flat};
  const std::string written(trimmed(text));
  if (const auto* steps = std::get_if<DailySchedule>(&*source)) {
    return Rate{.series = RateSeries{
                    .tariff = std::make_shared<const Tariff>(Tariff::daily(*steps, local_offset)),
                    .source = written,
                    .reading = fmt::format("the daily schedule {}, in local time", printable(written))}};
  }
  auto& file = std::get<SeriesFile>(*source);
  file.path = folder / file.path;
  if (std::error_code hidden; !std::filesystem::exists(file.path, hidden) && !hidden)
    return fail("there is no file " + printable(file.path), "",
                "give a CSV file, a plain number, or a daily schedule like 07:00=30,22:00=12");
  return read_series_file(file, kind).map([&](RateSeries series) {
    series.source = written;
    return Rate{.series = std::move(series)};
  });
}

}  // namespace wattle::platform
