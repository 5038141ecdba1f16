#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

using report::Align;

std::string counts(const Json& by_state) {
  std::vector<std::string> parts;
  for (const auto& entry : by_state.items())
    parts.push_back(fmt::format("{} {}", cell(entry.value()), entry.key()));
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string render_cluster(const Json& cluster) {
  report::Table table({{}, {}});
  table.add({"coordinator",
             fmt::format("{}, version {}", cell(cluster.at("address")), cell(cluster.at("version")))});
  const std::string mode = cluster.value("mode", "act");
  if (mode == "panic") table.add({"mode", "panic, until `wattle resume`"});
  if (mode == "advise") table.add({"mode", "advice only, until `wattle policy set mode act`"});
  if (const Json cap = cluster.value("cap_watts", Json()); !cap.is_null()) {
    table.add({"power cap", fmt::format("{:.0f} W, of which the hosts could now draw {:.0f} W",
                                        cap.get<double>(), cluster.at("committed_watts").get<double>())});
  }
  table.add({"hosts", counts(cluster.at("hosts"))});
  table.add({"unfinished jobs", counts(cluster.at("unfinished_jobs"))});
  for (const Json& fault : cluster.at("faults")) table.add({"fault", cell(fault)});
  return table.render();
}

std::string render_job(const Json& job) {
  report::Table facts({{}, {}});
  facts.add({"job",
             fmt::format("{} ({}), of {}", cell(job.at("id")), cell(job.at("name")), cell(job.at("owner")))});
  facts.add({"state", fmt::format("{}: {}", cell(job.at("state")), cell(job.at("reason")))});
  for (const char* moment : {"submitted", "started", "ended"}) {
    if (!job.at(moment).is_null()) facts.add({moment, local_time(job.at(moment))});
  }
  if (!job.at("deadline").is_null()) {
    facts.add({"deadline", local_time(job.at("deadline")) + (job.at("late").get<bool>() ? ", missed" : "")});
  }
  if (const int moves = job.value("moves", 0); moves > 0) facts.add({"moves", std::to_string(moves)});
  facts.add({"energy", energy_of(job)});

  report::Table tasks({{"TASK"},
                       {"STATE"},
                       {"HOST"},
                       {"CORES", Align::right},
                       {"LIMIT", Align::right},
                       {"MEMORY", Align::right},
                       {"CPU TIME", Align::right},
                       {"ENERGY", Align::right},
                       {"TRIES", Align::right},
                       {"EXIT", Align::right}});
  for (const Json& task : job.at("tasks")) {
    tasks.add({cell(task.at("name")), cell(task.at("state")), cell(task.at("host")), cell(task.at("cores")),
               cell(task.at("limit_cores")), size_of(task.at("memory_bytes")),
               span_of(task.at("cpu_seconds")), energy_of(task), cell(task.at("tries")),
               cell(task.at("exit_code"))});
  }
  return facts.render() + '\n' + tasks.render();
}

Status status(const Globals& globals, const std::string& job) {
  Client client(globals);
  if (job.empty()) return show(globals, client.call("status"), render_cluster);
  const auto id = parse_job_id(job);
  if (!id) return failed(id.error());
  return show(globals, client.call("job.show", {{"job", *id}}), render_job);
}

}  // namespace

void add_status(Options wattle) {
  Options command = wattle.subcommand("status", "Show a job and its tasks, or the cluster at a glance");
  auto& job = command.state<std::string>();
  command.argument("JOB", job, "The job's number", false);
  command.example(
      "  wattle status\n"
      "  wattle status 12");
  command.on_run([&](const Globals& globals) { return status(globals, job); });
}

}  // namespace wattle::cli
