#include "platform/reading/fields.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace wattle::platform {
namespace {

using namespace std::string_view_literals;
constexpr std::array blanks{" "sv, "\t"sv, "\u00a0"sv, "\u202f"sv, "\u200b"sv, "\ufeff"sv};
constexpr std::array group_marks{","sv, "."sv, " "sv, "'"sv, "\u00a0"sv, "\u202f"sv, "\u2019"sv};
constexpr std::string_view digits = "0123456789";

bool is_plain(char letter) { return letter > ' ' && letter <= '~'; }

/// Takes a field in quotes from the start of `rest`, up to its closing quote.
bool take_quoted(std::string_view& rest, std::string& field) {
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest.substr(at).starts_with("\"\"")) {
      ++at;
    } else if (rest[at] == '"') {
      rest.remove_prefix(at + 1);
      return true;
    }
    field += rest[at];
  }
  field.clear();
  return false;
}

/// East Asian keyboards type ASCII in wide forms, from U+FF01 to U+FF5E.
void narrow_wide_forms(std::string& text) {
  for (std::size_t at = text.find('\xef'); at != text.npos && at + 2 < text.size();
       at = text.find('\xef', at + 1)) {
    const int code = (text[at + 1] & 0x3f) << 6 | (text[at + 2] & 0x3f);
    if (code >= 0xf01 && code <= 0xf5e) text.erase(at, 2)[at] = static_cast<char>(code - 0xf00 + ' ');
  }
}

std::optional<double> plain_number(std::string_view text) {
  double number = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), number);
  if (read.ec != std::errc{} || read.ptr != text.data() + text.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

/// "1,234,567.8", "1.234,5" or "1 234"
std::optional<double> grouped_number(std::string_view text) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::size_t lead = text.find_first_not_of(digits, sign);
  if (lead == text.npos || lead == sign || lead > sign + 3 || text[sign] == '0') return std::nullopt;
  std::string plain(text.substr(0, lead));
  text.remove_prefix(lead);
  const auto* mark =
      std::find_if(group_marks.begin(), group_marks.end(), [&](auto each) { return text.starts_with(each); });
  if (mark == group_marks.end() || !text.starts_with(*mark)) return std::nullopt;
  while (text.starts_with(*mark)) {
    text.remove_prefix(mark->size());
    if (std::min(text.find_first_not_of(digits), text.size()) != 3) return std::nullopt;
    plain += text.substr(0, 3);
    text.remove_prefix(3);
  }
  if (text.starts_with(',') || text.starts_with('.'))
    return plain_number(plain.append(".").append(text.substr(1)));
  return text.empty() ? plain_number(plain) : std::nullopt;
}

}  // namespace

std::string_view stripped(std::string_view text) {
  for (std::size_t before = 0; !text.empty() && text.size() != before;) {
    if (is_plain(text.front()) && is_plain(text.back())) break;
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields) {
  fields.clear();
  bool closed = true;
  if (separator == ' ') line = stripped(line);
  const auto ends_field = [&](char next) { return next == separator || (separator == ' ' && next == '\t'); };
  while (true) {
    std::string& field = fields.emplace_back();
    while (line.starts_with(' ') || (separator != '\t' && line.starts_with('\t'))) line.remove_prefix(1);
    if (line.starts_with('"') && !take_quoted(line, field)) closed = false;
    const std::size_t length = std::find_if(line.begin(), line.end(), ends_field) - line.begin();
    field += line.substr(0, length);
    if (const std::string_view core = stripped(field); core.size() != field.size()) field = std::string(core);
    narrow_wide_forms(field);
    if (length == line.size()) return closed;
    line.remove_prefix(length + 1);
  }
}

bool is_missing(std::string_view field) {
  if (field.empty()) return true;
  return field.size() <= 4 && (field[0] < '0' || field[0] > '9') &&
         is_among(lower_case(field), {"na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n"});
}

Reading<double> read_number(std::string_view text, bool points_may_group) {
  if (text.starts_with('+') || text.starts_with('\'')) text.remove_prefix(1);
  std::optional<double> decimal = plain_number(text);
  if (decimal && !points_may_group) return *decimal;
  std::string spelled(text);
  if (constexpr auto minus = "\u2212"sv; text.starts_with(minus)) spelled.erase(1, minus.size() - 1)[0] = '-';
  const std::optional<double> grouped = grouped_number(spelled);
  const bool has_comma = spelled.find(',') != spelled.npos;
  std::replace(spelled.begin(), spelled.end(), ',', '.');
  decimal = plain_number(spelled);
  if (decimal && grouped && (has_comma || points_may_group))
    return tl::unexpected(
        Doubt{"thousands or a fraction",
              "save numbers without marks for thousands, and fractions with other than three decimals"});
  if (decimal || grouped) return decimal ? *decimal : *grouped;
  return tl::unexpected(Doubt{});
}

Reading<Duration> read_clock(std::string_view text, std::optional<Duration> first_of_two) {
  const auto unreadable = tl::unexpected(Doubt{});
  double days = 0;
  const std::size_t lead = text.find_first_not_of(digits);
  const bool has_days =
      lead != 0 && lead != text.npos && (text[lead] == '-' || text.substr(lead).starts_with(" day"));
  if (has_days) {
    days = plain_number(text.substr(0, lead)).value_or(HUGE_VAL);
    text.remove_prefix(std::min(text.find_first_of(digits, lead), text.size()));
  }
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) return unreadable;
  double sum = 0;
  for (const std::string_view& part : parts) {
    const auto number = plain_number(part);
    if (!number || part.starts_with('-') || (&part != parts.data() && *number >= 60)) return unreadable;
    sum = sum * 60 + *number;
  }
  if (parts.size() == 2 && !has_days && !first_of_two)
    return tl::unexpected(
        Doubt{"hours and minutes, or minutes and seconds", "write it like 1:30:00 or 1h30m"});
  if (parts.size() == 2) sum *= to_seconds(has_days ? 1h : *first_of_two) / 60;
  sum += days * to_seconds(24h);
  if (sum > to_seconds(longest_duration)) return unreadable;
  return from_seconds(sum);
}

}  // namespace wattle::platform
