#include "sim/inputs/recognise.hpp"

#include <fmt/core.h>

#include <array>

#include "core/history_format.hpp"
#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

using Head = std::vector<std::string>;
using namespace std::string_view_literals;

/// The last two have rows of mere numbers, as a table of one's own may, so its header is tried before them.
constexpr std::array log_formats{&sacct_format,     &alibaba2017_format, &alibaba2018_format,
                                 &bitbrains_format, &spreadsheet_format, &google_format,
                                 &swf_format};
constexpr std::array machine_formats{&alibaba_machines_format, &google_machines_format};

constexpr std::string_view expected =
    "give a scenario (JSON), an SWF log, the output of `sacct --parsable2`, an Alibaba 2017 or 2018, "
    "Google 2011, PlanetLab or Bitbrains trace, a job file, the output of `wattle history`, or a CSV with a "
    "header such as arrival,runtime,cores (see docs/inputs.md)";

struct Signature {
  std::string_view start;
  std::string_view what;
  std::string_view cure;
};
constexpr std::array signatures{
    Signature{"SQLite format 3", "an SQLite database",
              "for a coordinator's store, run `wattle history | wattle simulate -`"},
    Signature{"PK\x03\x04", "a zip archive or a spreadsheet's own file",
              "unpack it, or save the sheet as CSV"},
    Signature{"\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"},
    Signature{"BZh", "packed with bzip2", "unpack it, or pipe it in through bzcat"},
    Signature{"\xfd"
              "7zXZ",
              "packed with xz", "unpack it, or pipe it in through xzcat"},
    Signature{"\x28\xb5\x2f\xfd", "packed with zstd", "unpack it, or pipe it in through zstdcat"},
    Signature{"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with `git lfs pull`"}};

std::string_view start_of(Stream& text) {
  return text.peek(Stream::piece_size).substr(0, Stream::piece_size);
}
bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool is_json(Stream& text) { return trimmed(start_of(text)).starts_with('{'); }
bool is_history(Stream& text) {
  return is_json(text) && holds(start_of(text), fmt::format("\"{}\"", history_format));
}

/// Whether a line opens this TOML table, or sets this key.
bool has_toml(const Head& head, std::string_view key) {
  return std::any_of(head.begin(), head.end(), [&](std::string line) {
    std::erase_if(line, [](char c) { return holds(" \t\"'", {&c, 1}); });
    const std::size_t at = line.find_first_not_of('[');
    return at != line.npos && line.substr(at).starts_with(fmt::format("{}{}", key, at == 0 ? "=[" : "]"));
  });
}

std::optional<LogFormat> find_table(std::span<const TableFormat* const> formats, const Head& head,
                                    Stream& text, const std::string& file) {
  for (const TableFormat* format : formats) {
    auto layout = find_layout(head, *format);
    if (!layout) continue;
    return LogFormat{format->name, format->one_of_many, [=, &text](Log& log) {
                       Table table(text, *format, *layout, file, head);
                       return format->read(table, log);
                     }};
  }
  return std::nullopt;
}

/// One number on a line proves little, so nearly all lines must be percentages.
bool is_column_of_percentages(const Head& head) {
  std::size_t percentages = 0;
  std::size_t others = 0;
  for (const std::string& line : head) {
    const std::size_t start = line.find_first_not_of(" \t\"");
    if (start == line.npos || line[start] == '#') continue;
    const double number =
        read_number(line.substr(start, line.find_last_not_of(" \t\",;") + 1 - start)).value_or(-1);
    ++(number >= 0 && number <= 100 ? percentages : others);
  }
  return percentages >= 12 && others * 4 <= percentages;
}

tl::unexpected<Error> explain_unknown(const Head& head, std::string_view start) {
  if (trimmed(start).empty()) return refuse("it is empty", std::string(expected));
  if (holds(start, "\0"sv)) return refuse("it is not text", std::string(expected));
  if (has_toml(head, "hosts"))
    return refuse("it is a cluster file, which holds no jobs",
                  "give it as --cluster, and a job log as the input");
  const auto first =
      std::find_if(head.begin(), head.end(), [](const auto& line) { return !trimmed(line).empty(); });
  const std::string_view line = first == head.end() ? start : *first;
  if ((holds(line, "JobID") && (holds(line, "|") || holds(start, "\n---"))) ||
      (holds(line, "|") && holds(start, "COMPLETED")))
    return refuse("it looks like sacct's output, but not with the fields and separators that are needed",
                  fmt::format("make it with `{}`", sacct_command));
  return refuse(
      fmt::format("it starts with {}, which is none of the known formats", in_quotes(trimmed(line))),
      std::string(expected));
}

}  // namespace

bool is_scenario(Stream& text) {
  const auto has_key = [&](std::string_view key) {
    return holds(start_of(text), fmt::format("\"{}\"", key));
  };
  return is_json(text) && !is_history(text) &&
         (has_key("host_types") || has_key("hosts") || has_key("arrival") || has_key("jobs"));
}

std::optional<LogFormat> recognise_machines(Stream& text, const std::string& file) {
  return find_table(machine_formats, head_of(text), text, file);
}

Result<LogFormat> recognise_log(Stream& text, const std::string& file) {
  for (const Signature& signature : signatures)
    if (start_of(text).starts_with(signature.start))
      return refuse(fmt::format("it is {}", signature.what), std::string(signature.cure));
  if (is_history(text))
    return LogFormat{"wattle history", false, [&text](Log& log) { return read_history(text, log); }};
  if (is_json(text)) return refuse("it is JSON, but neither a scenario nor a history", std::string(expected));

  const Head head = head_of(text);
  if (has_toml(head, "task"))
    return LogFormat{job_file_format, true,
                     [&text, file](Log& log) { return read_job_text(text, file, log); }};
  if (is_column_of_percentages(head))
    if (auto format = find_table(std::array{&planetlab_format}, head, text, file)) return *format;
  if (auto format = find_table(log_formats, head, text, file)) return *format;
  if (const auto machines = recognise_machines(text, file)) {
    return refuse(fmt::format("it is the {} table, which lists machines and holds no jobs", machines->name),
                  "give it as --cluster, and that trace's table of tasks as the input");
  }
  return explain_unknown(head, start_of(text));
}

}  // namespace wattle::sim
