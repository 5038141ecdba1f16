#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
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

int gpus_of(const Json& job) {
  int sum = 0;
  for (const Json& task : job.at("tasks")) sum += task.value("gpus", 0);
  return sum;
}

std::string state_of(const Json& task) {
  const Json health = task.value("health", Json());
  return cell(task.at("state")) + (!health.is_null()                      ? ", " + cell(health)
                                   : task.at("ending") == "out_of_memory" ? ", out of memory"
                                                                          : "");
}

std::string render_environment(const Json& tasks) {
  std::string text;
  for (const Json& task : tasks) {
    if (tasks.size() > 1) text += fmt::format("# {}\n", cell(task.at("name")));
    for (const auto& variable : task.at("env").items())
      text += printable(variable.key() + '=' + variable.value().get<std::string>()) + '\n';
  }
  return text;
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
  if (const int priority = job.value("priority", 0); priority != 0)
    facts.add({"priority", std::to_string(priority)});
  for (const auto& [key, title] : {std::pair("after", "after"), std::pair("after_any", "after any end of")})
    if (const Json jobs = job.value(key, Json()); !jobs.empty()) facts.add({title, "job " + cell(jobs)});
  if (const int gpus = gpus_of(job); gpus > 0) facts.add({"GPUs", std::to_string(gpus)});
  facts.add({"energy", energy_of(job)});
  if (const Json joules = job.value("gpu_joules", Json()); !joules.is_null())
    facts.add({"GPU energy", rounded(Joules{joules})});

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
    tasks.add({cell(task.at("name")), state_of(task), cell(task.at("host")), cell(task.at("cores")),
               cell(task.at("limit_cores")), size_of(task.at("memory_bytes")),
               span_of(task.at("cpu_seconds")), energy_of(task), cell(task.at("tries")),
               cell(task.at("exit_code"))});
  }
  return facts.render() + '\n' + tasks.render();
}

Status status(const Globals& globals, const std::string& job, bool environment) {
  Client client(globals);
  if (job.empty() && environment) return bad_input({"--env needs a job", "", "give its number"});
  if (job.empty()) return show(globals, client.call("status"), render_cluster);
  const auto id = parse_job_id(job);
  if (!id) return failed(id.error());
  if (environment) return show(globals, client.call("job.env", {{"job", *id}}), render_environment);
  return show(globals, client.call("job.show", {{"job", *id}}), render_job);
}

}  // namespace

void add_status(Options wattle) {
  Options command = wattle.subcommand("status", "Show a job and its tasks, or the cluster at a glance");
  auto& job = command.state<std::string>();
  command.argument("JOB", job, "The job's number", false);
  auto& environment = command.state<bool>();
  command.flag("--env", environment, "Show its variables instead; only its owner and operators may");
  command.example(
      "  wattle status\n"
      "  wattle status 12");
  command.on_run([&](const Globals& globals) { return status(globals, job, environment); });
}

}  // namespace wattle::cli
