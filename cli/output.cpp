#include "cli/output.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cerrno>

#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::cli {
namespace {

int write_error = 0;

}  // namespace

Status show(const Globals& globals, const Fallible<Json>& answer,
            const std::function<std::string(const Json&)>& render) {
  if (!answer) return failed(answer.error());
  if (globals.json) {
    print_json(*answer);
  } else {
    print_now(render(*answer));
  }
  return 0;
}

// All of it in ASCII, so that it is as harmless on a terminal as in a file.
void print_json(const Json& json) {
  print_now(json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n');
}

void print_json_line(const Json& json) {
  print_now(json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n');
}

void print_json_error(const Error& error) {
  print_json_line({{"error", {{"what", error.what}, {"cause", error.cause}, {"cure", error.cure}}}});
}

void print_now(std::string_view text) {
  if (write_error == 0 && !platform::write_all(STDOUT_FILENO, text)) write_error = errno;
}

int output_error() { return write_error; }

std::string cell(const Json& value) {
  if (value.is_null() || value.empty()) return "-";
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_number_float()) return fmt::format("{:g}", value.get<double>());
  if (!value.is_array()) return value.dump();
  std::vector<std::string> parts;
  for (const Json& part : value) parts.push_back(cell(part));
  return fmt::format("{}", fmt::join(parts, ","));
}

std::string local_time(const Json& time) {
  const auto parsed = parse_time(cell(time));
  if (!parsed) return "-";
  return fmt::format("{:%F %T}", fmt::localtime(static_cast<std::time_t>(parsed->time_since_epoch() / 1s)));
}

std::string span_of(const Json& seconds) { return seconds.is_null() ? "-" : rounded(from_seconds(seconds)); }

std::string size_of(const Json& bytes) { return bytes.is_null() ? "-" : rounded(Bytes{bytes}); }

std::string energy_of(const Json& holder) {
  const Json& joules = holder.at("energy_joules");
  if (joules.is_null()) return holder.at("energy_source") == "mixed" ? "mixed meters" : "-";
  return fmt::format("{} ({}, {})", rounded(Joules{joules}), cell(holder.at("energy_source")),
                     cell(holder.at("energy_scope")));
}

std::string event_line(const Json& event) {
  std::string subject;
  if (!event.at("job").is_null()) subject = fmt::format("job {}", cell(event.at("job")));
  if (!event.at("host").is_null()) subject += (subject.empty() ? "" : " on ") + cell(event.at("host"));
  const std::string actor = cell(event.at("actor"));
  return fmt::format("{}  {:<19} {}{}{}{}\n", local_time(event.at("time")), cell(event.at("kind")), subject,
                     subject.empty() ? "" : ": ", cell(event.at("text")),
                     actor == "wattle" ? "" : " (by " + actor + ")");
}

}  // namespace wattle::cli
