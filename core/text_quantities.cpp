// The part of text.hpp that reads and writes numbers with units.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/text.hpp"

namespace wattle {
namespace {

struct Unit {
  std::string_view spellings;  ///< In lower case, with a space between two.
  std::int64_t size = 0;
};

struct Dimension {
  std::string_view noun;
  std::span<const Unit> units;
  std::int64_t most = 0;  ///< Far enough below overflow that sums of many are safe.
  std::string_view cure;
};

constexpr std::int64_t kilo = 1000;
constexpr std::int64_t mega = kilo * kilo;
constexpr std::int64_t giga = mega * kilo;
constexpr std::int64_t tera = giga * kilo;

constexpr std::array time_units{Unit{"d day days", 86'400 * mega},
                                Unit{"h hr hrs hour hours", 3'600 * mega},
                                Unit{"m min mins minute minutes", 60 * mega},
                                Unit{"s sec secs second seconds", mega},
                                Unit{"ms", kilo},
                                Unit{"us", 1}};
constexpr std::array byte_units{Unit{"b byte bytes", 1},
                                Unit{"kib ki k", 1LL << 10},
                                Unit{"mib mi m", 1LL << 20},
                                Unit{"gib gi g", 1LL << 30},
                                Unit{"tib ti t", 1LL << 40},
                                Unit{"kb", kilo},
                                Unit{"mb", mega},
                                Unit{"gb", giga},
                                Unit{"tb", tera}};
constexpr std::array rate_units{Unit{"bit/s bit bps", 1}, Unit{"kbit/s kbit kbps", kilo},
                                Unit{"mbit/s mbit mbps", mega}, Unit{"gbit/s gbit gbps", giga},
                                Unit{"tbit/s tbit tbps", tera}};
// Cores and watts are read in millionths. The leading space spells "no unit".
constexpr std::array core_units{Unit{" core cores", mega}};
constexpr std::array watt_units{Unit{"w watt watts", mega}, Unit{"kw", giga}};

constexpr Dimension durations{"a duration", time_units, longest_duration.count(),
                              R"(write it like "90s", "1h30m" or "2d")"};
constexpr Dimension sizes{"a size", byte_units, most_memory.value,
                          R"(write it like "512MiB", "4GiB" or "500MB")"};
constexpr Dimension rates{"a bit rate", rate_units, most_bandwidth.value,
                          R"(write it like "20Mbit/s" or "1Gbit/s")"};
constexpr Dimension core_counts{"a number of cores", core_units, most_cores.value* kilo,
                                "write it like 2 or 0.25"};
constexpr Dimension powers{"a power", watt_units, giga* mega, R"(write it like "120W")"};

tl::unexpected<Error> refuse(std::string_view text, const Dimension& dimension, std::string why) {
  return fail(fmt::format("{} is not {}", in_quotes(text), dimension.noun), std::move(why),
              std::string(dimension.cure));
}

constexpr std::string_view digits = "0123456789";

std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

/// One number and its unit.
struct Term {
  std::string_view whole;
  std::string_view fraction;
  std::string_view unit;
};

Term take_term(std::string_view& text) {
  Term term;
  term.whole = take(text, text.find_first_not_of(digits));
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    term.fraction = take(text, text.find_first_not_of(digits));
  }
  term.unit = trimmed(take(text, text.find_first_of(digits)));
  return term;
}

std::optional<std::int64_t> unit_size(std::string_view unit, const Dimension& dimension) {
  const std::string typed = lower_case(unit);
  for (const Unit& known : dimension.units)
    for (const std::string_view spelling : split(known.spellings, ' '))
      if (spelling == typed) return known.size;
  return std::nullopt;
}

/// Nothing if it passes `most`. The whole part stays exact however large it is.
std::optional<std::int64_t> amount(const Term& term, std::int64_t size, std::int64_t most) {
  std::int64_t whole = 0;
  if (!term.whole.empty() && std::from_chars(term.whole.begin(), term.whole.end(), whole).ec != std::errc{})
    return std::nullopt;
  if (whole > most / size) return std::nullopt;
  double fraction = 0;
  if (!term.fraction.empty()) {
    const std::string decimal = "0." + std::string(term.fraction);
    std::from_chars(decimal.data(), decimal.data() + decimal.size(), fraction);
  }
  const std::int64_t sum = whole * size + std::llround(fraction * static_cast<double>(size));
  return sum <= most ? std::optional(sum) : std::nullopt;
}

/// Only a duration may have several terms, from the largest unit down.
Result<std::int64_t> parse(std::string_view text, const Dimension& dimension) {
  std::string_view rest = trimmed(text);
  if (rest == "0") return 0;
  if (rest.starts_with('-')) return refuse(text, dimension, "it is negative");
  if (rest.find(',') != std::string_view::npos)
    return refuse(text, dimension, "a comma could mean thousands or a fraction");
  std::int64_t sum = 0;
  std::optional<std::int64_t> last_size;
  do {
    const Term term = take_term(rest);
    if (term.whole.empty() && term.fraction.empty()) return refuse(text, dimension, {});
    const auto size = unit_size(term.unit, dimension);
    if (!size && term.unit.empty()) return refuse(text, dimension, "it has no unit");
    if (!size) return refuse(text, dimension, fmt::format("{} is not a unit of that", in_quotes(term.unit)));
    if (last_size && (&dimension != &durations || *size >= *last_size)) return refuse(text, dimension, {});
    if (&dimension == &durations && term.unit == "M" && !last_size && rest.empty())
      return refuse(text, dimension, "M could mean minutes or months");
    const auto part = amount(term, *size, dimension.most - sum);
    if (!part) return refuse(text, dimension, "it is too large");
    sum += *part;
    last_size = size;
  } while (!rest.empty());
  return sum;
}

struct Scale {
  std::string_view symbol;
  std::int64_t size = 0;
};

/// In the first of the scales that divides it. The last scale is 1.
std::string exactly(std::int64_t value, std::initializer_list<Scale> scales) {
  const auto* scale = std::find_if(scales.begin(), scales.end() - 1,
                                   [&](const Scale& each) { return value != 0 && value % each.size == 0; });
  return fmt::format("{}{}", value / scale->size, scale->symbol);
}

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  return parse(text, durations).map([](std::int64_t count) { return Duration{count}; });
}

Result<Bytes> parse_bytes(std::string_view text) {
  return parse(text, sizes).map([](std::int64_t count) { return Bytes{count}; });
}

Result<BitsPerSecond> parse_bit_rate(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (has("Bp") || has("BP") || has("B/")) return refuse(text, rates, "B could mean bits or bytes");
  return parse(text, rates).map([](std::int64_t count) { return BitsPerSecond{count}; });
}

Result<Cores> parse_cores(std::string_view text) {
  const auto millionths = parse(text, core_counts);
  if (!millionths) return fail(millionths.error());
  if (*millionths % kilo != 0) return refuse(text, core_counts, "it is finer than a thousandth");
  return Cores{*millionths / kilo};
}

Result<std::uint32_t> parse_whole_number(std::string_view text, std::uint32_t least, std::uint32_t most) {
  std::uint32_t value = 0;
  const auto read = std::from_chars(text.begin(), text.end(), value);
  if (read.ec == std::errc{} && read.ptr == text.end() && least <= value && value <= most) return value;
  return fail(fmt::format("{} is not a whole number from {} to {}", in_quotes(text), least, most));
}

Result<Watts> parse_watts(std::string_view text) {
  return parse(text, powers).map([](std::int64_t count) { return Watts{static_cast<double>(count) / 1e6}; });
}

std::string to_text(Duration span) {
  if (span == Duration::zero()) return "0s";
  std::string text = span < Duration::zero() ? "-" : "";
  std::int64_t rest = span.count();
  for (const Unit& unit : time_units) {
    if (rest / unit.size != 0)
      text += fmt::format("{}{}", std::abs(rest / unit.size), split(unit.spellings, ' ').front());
    rest %= unit.size;
  }
  return text;
}

std::string to_text(Bytes size) {
  return exactly(size.value, {{"TiB", 1LL << 40},
                              {"GiB", 1LL << 30},
                              {"TB", tera},
                              {"GB", giga},
                              {"MiB", 1LL << 20},
                              {"MB", mega},
                              {"KiB", 1LL << 10},
                              {"kB", kilo},
                              {"B", 1}});
}

std::string to_text(BitsPerSecond rate) {
  return exactly(rate.value, {{"Gbit/s", giga}, {"Mbit/s", mega}, {"kbit/s", kilo}, {"bit/s", 1}});
}

std::string to_text(Cores cores) {
  std::string text = fmt::format("{:.3f}", core_count(cores));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string rounded(Duration span) {
  const double length = std::abs(to_seconds(span));
  const std::string_view sign = span < Duration::zero() ? "-" : "";
  const auto in_units_of = [&](double seconds) { return std::llround(length / seconds); };
  if (span == Duration::zero()) return "0s";
  if (const auto ms = in_units_of(0.001); ms < 1000) return fmt::format("{}{}ms", sign, ms);
  if (const auto s = in_units_of(1); s < 60) return fmt::format("{}{}s", sign, s);
  if (const auto s = in_units_of(1); s < 3600) return fmt::format("{}{}m{:02}s", sign, s / 60, s % 60);
  if (const auto m = in_units_of(60); m < 1440) return fmt::format("{}{}h{:02}m", sign, m / 60, m % 60);
  const auto hours = in_units_of(3600);
  return fmt::format("{}{}d{:02}h", sign, hours / 24, hours % 24);
}

std::string rounded(Bytes size) {
  constexpr std::array symbols{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  auto value = static_cast<double>(size.value);
  std::size_t scale = 0;
  for (; std::abs(value) >= 1023.5 && scale + 1 < symbols.size(); ++scale) value /= 1024;
  const double tenths = std::round(value * 10);
  const bool whole = std::abs(value) >= 100 || std::fmod(tenths, 10) == 0;
  return fmt::format("{:.{}f}{}", value, whole ? 0 : 1, symbols.at(scale));
}

std::string rounded(Joules energy) {
  const double size = std::abs(energy.value);
  if (size > 0 && size < 9.95) return fmt::format("{:.1f} J", energy.value);
  if (size < 999.5) return fmt::format("{:.0f} J", energy.value);
  if (size < 999'950) return fmt::format("{:.1f} kJ", energy.value / 1e3);
  return fmt::format("{:.2f} kWh", energy / kilowatt_hour);
}

}  // namespace wattle
