#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  bool follow = false;
  bool all = false;
  std::uint32_t last = 50;
  std::string job;
  std::string host;
};

constexpr std::uint32_t most_last = 1000;

Fallible<Json> query_for(const Arguments& arguments) {
  if (arguments.last == 0 || arguments.last > most_last)
    return bad_input({"--last takes 1 to 1000", "", "--all shows every event"});
  Json query = arguments.all ? Json{{"after", 0}} : Json{{"most", arguments.last}};
  query["host"] = arguments.host;
  if (arguments.job.empty()) return query;
  const auto id = parse_job_id(arguments.job);
  if (!id) return failed(id.error());
  query["job"] = *id;
  return query;
}

Status events(const Globals& globals, const Arguments& arguments) {
  auto query = query_for(arguments);
  if (!query) return failed(query.error());
  Client client(globals);
  if (arguments.follow) client.outlast_outages();
  Json collected = Json::array();
  for (Pace pace; output_error() == 0;) {
    const auto page = client.call("events", *query);
    if (!page) return failed(page.error());
    for (const Json& event : *page) {
      if (!globals.json) {
        print_now(event_line(event));
      } else if (arguments.follow) {
        print_json_line(event);
      } else {
        collected.push_back(event);
      }
    }
    if (!arguments.follow && (page->empty() || !arguments.all)) break;
    query->erase("most");
    (*query)["after"] = page->empty() ? query->value("after", Json(0)) : page->back().at("id");
    if (page->empty()) pace.pause();
  }
  if (globals.json) print_json(collected);
  return 0;
}

}  // namespace

void add_events(Options wattle) {
  Options command = wattle.subcommand("events", "Show what happened, who did it, and why");
  auto& arguments = command.state<Arguments>();
  command.flag("-f,--follow", arguments.follow, "Keep printing new ones; with --json, one object a line");
  command.flag("-a,--all", arguments.all, "Start from the oldest that is kept");
  command.value("-n,--last", arguments.last, "Start from this many before the end (50)");
  command.value("--job", arguments.job, "JOB", "Only this job's");
  command.value("--host", arguments.host, "NAME", "Only this host's");
  command.example(
      "  wattle events --host node1 --last 20\n"
      "  wattle events --follow --json");
  command.on_run([&](const Globals& globals) { return events(globals, arguments); });
}

}  // namespace wattle::cli
