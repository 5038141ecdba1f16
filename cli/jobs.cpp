#include <fmt/core.h>

#include <algorithm>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

using report::Align;

struct Arguments {
  bool all = false;
  std::uint32_t last = 20;
};

Fallible<int> collect(Client& client, bool unfinished, std::size_t most,
                      std::map<std::uint64_t, Json>& jobs) {
  for (Json query{{"unfinished", unfinished}}; most > 0;) {
    query["most"] = most;
    auto page = client.call("job.list", query);
    if (!page) return failed(page.error());
    if (page->empty()) break;
    most -= page->size();
    query["newest"] = page->back().at("id").get<std::uint64_t>() - 1;
    for (Json& job : *page) {
      const std::uint64_t id = job.at("id");
      jobs[id] = std::move(job);
    }
  }
  return 0;
}

Fallible<Json> fetch(const Globals& globals, const Arguments& arguments) {
  constexpr std::size_t no_limit = std::numeric_limits<std::uint32_t>::max();
  Client client(globals);
  std::map<std::uint64_t, Json> jobs;
  if (const auto got = collect(client, true, no_limit, jobs); !got) return failed(got.error());
  if (const auto got = collect(client, false, arguments.all ? no_limit : arguments.last, jobs); !got)
    return failed(got.error());
  Json list = Json::array();
  for (auto& entry : jobs) list.push_back(std::move(entry.second));
  return list;
}

std::string render(const Json& jobs) {
  report::Table table({{"JOB", Align::right},
                       {"NAME"},
                       {"OWNER"},
                       {"STATE"},
                       {"DONE", Align::right},
                       {"SUBMITTED"},
                       {"RAN", Align::right},
                       {"ENERGY", Align::right},
                       {"HOSTS"}});
  for (const Json& job : jobs) {
    const Json& hosts = job.at("hosts");
    table.add({cell(job.at("id")), cell(job.at("name")), cell(job.at("owner")),
               cell(job.at("state")) + (job.at("late").get<bool>() ? ", late" : ""),
               fmt::format("{}/{}", cell(job.at("tasks_done")), cell(job.at("tasks_total"))),
               local_time(job.at("submitted")), span_of(job.at("run_seconds")), energy_of(job),
               hosts.size() > 3 ? fmt::format("{} hosts", hosts.size()) : cell(hosts)});
  }
  return table.render();
}

}  // namespace

void add_jobs(Options wattle) {
  Options command = wattle.subcommand("jobs", "List every unfinished job, and the newest others");
  auto& arguments = command.state<Arguments>();
  command.flag("-a,--all", arguments.all, "List every job");
  command.value("-n,--last", arguments.last, "How many of the newest (20)");
  command.example("  wattle jobs --last 50");
  command.on_run([&](const Globals& globals) { return show(globals, fetch(globals, arguments), render); });
}

}  // namespace wattle::cli
