#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace wattle::cli {
namespace {

constexpr int events_shown = 10;

// No host's name is all digits, so the two cannot be confused.
Fallible<Json> explain(const Globals& globals, const std::string& subject) {
  const auto id = parse_job_id(subject);
  const std::string kind = id ? "job" : "host";
  const Json who = id ? Json(*id) : Json(subject);
  Client client(globals);
  auto shown = client.call(kind + ".show", {{kind, who}, {"tasks", false}});
  if (!shown) return shown;
  auto events = client.call("events", {{kind, who}, {"most", events_shown}});
  if (!events) return events;
  return Json{
      {kind, who}, {"state", shown->at("state")}, {"reason", shown->at("reason")}, {"events", *events}};
}

std::string render(const Json& answer) {
  const std::string subject =
      answer.contains("job") ? "job " + cell(answer.at("job")) : cell(answer.at("host"));
  std::string text =
      fmt::format("{} ({}): {}\n", subject, cell(answer.at("state")), cell(answer.at("reason")));
  if (!answer.at("events").empty()) text += '\n';
  for (const Json& event : answer.at("events")) text += event_line(event);
  return text;
}

}  // namespace

void add_explain(Options wattle) {
  Options command = wattle.subcommand("explain", "Say why a job waits or a host is on, and what led to that");
  auto& subject = command.state<std::string>();
  command.argument("JOB-or-HOST", subject, "A job's number or a host's name");
  command.example(
      "  wattle explain 12\n"
      "  wattle explain node1");
  command.on_run([&](const Globals& globals) { return show(globals, explain(globals, subject), render); });
}

}  // namespace wattle::cli
