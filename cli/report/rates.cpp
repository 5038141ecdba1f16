#include "cli/report/rates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/study/variant.hpp"
#include "core/text.hpp"
#include "platform/config/toml_reader.hpp"
#include "platform/grid/rate_source.hpp"

namespace wattle::cli {
namespace {

namespace fs = std::filesystem;
using report::Rates;
using Text = std::string_view;

Result<std::string> parse_method(Text text) {
  std::string method = lower_case(trimmed(text));
  if (method.ends_with("-based")) method.resize(method.size() - 6);
  if (is_among(method, {"location", "market"})) return method;
  return fail(in_quotes(text) + " is no method of the GHG Protocol", "", "give location or market");
}

Result<std::string> parse_words(Text text) {
  constexpr std::size_t longest = 200;
  if (text.size() > longest) return fail(fmt::format("it is longer than {} bytes", longest));
  return std::string(trimmed(text));
}

Result<std::string> as_written(Text text) { return std::string(trimmed(text)); }
Result<double> parse_pue(Text text) { return study::parse_number(text, 1, 10); }
Result<std::uint32_t> parse_year(Text text) { return parse_whole_number(text, 1990, 2200); }

/// The file's key is the flag's name, with underscores.
struct Setting {
  const char* key;
  const char* type;
  const char* help;
  Result<> (*read)(Text, const fs::path& folder, Rates&);  ///< A relative path starts at `folder`.
};

template <auto member, auto parse>
Result<> into(Text text, const fs::path& /*folder*/, Rates& rates) {
  return parse(text).map([&](const auto& value) { rates.*member = value; });
}

Result<> read_price(Text text, const fs::path& folder, Rates& rates) {
  return platform::read_rate(text, platform::RateKind::price, folder).map([&](const Rate& rate) {
    rates.price = rate.flat;
    rates.price_series = rate.series;
  });
}

/// A new factor does not inherit the origin of the one that it replaces.
Result<> read_carbon(Text text, const fs::path& folder, Rates& rates) {
  rates.carbon_origin = rates.carbon_method = {};
  rates.carbon_year.reset();
  return platform::read_rate(text, platform::RateKind::carbon, folder).map([&](const Rate& rate) {
    rates.carbon = rate.flat;
    rates.carbon_series = rate.series;
  });
}

constexpr std::array<Setting, std::tuple_size_v<decltype(RateFlags::given)>> settings{{
    {"price", "RATE", "Of a kWh; or a CSV file, or a schedule like 07:00=0.30,22:00=0.12", read_price},
    {"currency", "SIGN", "To print with costs", into<&Rates::currency, parse_words>},
    {"carbon", "RATE", "Grams of CO2e for a kWh; or a CSV file, or a schedule", read_carbon},
    {"carbon_origin", "TEXT", "Who published that factor", into<&Rates::carbon_origin, parse_words>},
    {"carbon_year", "YEAR", "The year that it is for", into<&Rates::carbon_year, parse_year>},
    {"carbon_method", "METHOD", "location or market", into<&Rates::carbon_method, parse_method>},
    {"pue", "RATIO", "Scales money and CO2e up to the whole building", into<&Rates::pue, parse_pue>},
    {"standby", "POWER", "What a host draws when off (8W)", into<&Rates::standby, parse_watts>},
    {"boot_time", "TIME", "How long a boot takes (3m)", into<&Rates::boot_time, parse_duration>},
}};

std::string flag_of(const Setting& setting) {
  std::string flag = fmt::format("--{}", setting.key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::optional<fs::path> usual_file() {
  std::vector<fs::path> folders;
  if (const char* config = std::getenv("XDG_CONFIG_HOME"); config != nullptr && *config != '\0') {
    folders.emplace_back(config);
  } else if (const char* home = std::getenv("HOME"); home != nullptr) {
    folders.push_back(fs::path(home) / ".config");
  }
  folders.emplace_back("/etc");
  std::error_code unreadable;
  for (const fs::path& folder : folders)
    if (fs::path file = folder / "wattle/rates.toml"; fs::exists(file, unreadable)) return file;
  return std::nullopt;
}

Result<Rates> read_rates(const fs::path& path) {
  const auto file = platform::TomlFile::read(path);
  if (!file) return fail(file.error());
  const platform::TomlTable root = file->root();
  Rates rates;
  for (const Setting& setting : settings) {
    const auto text = root.parsed(setting.key, as_written);
    if (!text) continue;
    if (const auto read = setting.read(*text, path.parent_path(), rates); !read)
      root.fault(setting.key, read.error());
  }
  return file->finish().map([&] { return rates; });
}

}  // namespace

void RateFlags::declare(Options command) {
  command.value("--rates", file, "FILE",
                "Keeps the next flags' values (/etc/wattle/rates.toml, if that exists)");
  for (std::size_t index = 0; index < settings.size(); ++index)
    command.value(flag_of(settings[index]), given[index], settings[index].type, settings[index].help);
}

Result<Rates> RateFlags::rates() const {
  const std::optional<fs::path> path = file.empty() ? usual_file() : fs::path(file);
  Result<Rates> rates = path ? read_rates(*path) : Rates{};
  for (std::size_t index = 0; rates && index < settings.size(); ++index) {
    if (given[index].empty()) continue;
    if (const auto read = settings[index].read(given[index], {}, *rates); !read)
      return fail(flag_of(settings[index]), describe({read.error().what, read.error().cause, ""}),
                  read.error().cure);
  }
  if (rates && rates->price_series && rates->currency.empty())
    rates->currency = rates->price_series->currency;
  return rates;
}

}  // namespace wattle::cli
