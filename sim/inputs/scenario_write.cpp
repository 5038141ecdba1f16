#include <fmt/core.h>

#include <iterator>

#include "sim/inputs/scenario.hpp"

namespace wattle::sim {
namespace {

std::string pair_of(const Transition& transition) {
  return fmt::format("[{},{}]", to_seconds(transition.time), transition.power.value);
}

std::string entry_of(const HostType& type) {
  const PowerCurve& curve = type.power.curve;
  return fmt::format(
      R"("{}":{{"cores":{},"memory":{},"bandwidth":{},"idle_w":{},"cpu_w":{},"cpu2_w":{},"memory_w":{},)"
      R"("network_w":{},"sleep_w":{},"transitions":{{"off_on":{},"on_off":{},"sleep_on":{},"on_sleep":{}}}}})",
      type.name, core_count(type.capacity.cores), type.capacity.memory / 1_GiB,
      type.capacity.bandwidth / megabit, curve.idle.value, curve.cpu.value, curve.cpu_squared.value,
      curve.memory.value, curve.network.value, type.asleep.value, pair_of(type.boot), pair_of(type.shutdown),
      pair_of(type.resume), pair_of(type.suspend));
}

}  // namespace

std::string scenario_opening(std::string_view kind, std::uint64_t seed, bool blind,
                             const Scenario& scenario) {
  std::string types;
  for (const HostType& type : scenario.fleet.types)
    types.append(types.empty() ? "" : ",").append(entry_of(type));
  std::string hosts;
  for (const FleetHost& host : scenario.fleet.hosts)
    hosts += fmt::format("{}\"{}\"", hosts.empty() ? "" : ",", scenario.fleet.types[host.type].name);
  return fmt::format(R"({{"kind":"{}","seed":{},"blind":{},"slot":{},"move_penalty":{},)"
                     "\n\"host_types\":{{{}}},\n\"hosts\":[{}],\n\"jobs\":[",
                     kind, seed, blind, to_seconds(scenario.workload.slot.value()),
                     scenario.workload.move_penalty, types, hosts);
}

void append_scenario_job(std::string& text, const WorkloadJob& job) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "\n{{\"arrival\":{},\"deadline\":{},\"tasks\":[", to_seconds(job.arrival - Time{}),
                 to_seconds(job.deadline.value() - Time{}));
  for (const WorkloadTask& task : job.tasks) {
    fmt::format_to(
        out,
        R"({}{{"id":{},"cores":{},"memory":{},"estimate":{},"runtime":{},"max_cores":{},"parallel":{}}})",
        &task == job.tasks.data() ? "" : ",", task.id, core_count(task.cores), task.memory / 1_GiB,
        to_seconds(task.estimate.value()), to_seconds(task.program.runtime),
        core_count(task.program.max_cores), task.program.parallel);
  }
  text += "],\"links\":[";
  for (const Link& link : job.links) {
    fmt::format_to(out, "{}[{},{},{}]", &link == job.links.data() ? "" : ",", job.tasks[link.first].id,
                   job.tasks[link.second].id, link.traffic / megabit);
  }
  text += "]}";
}

}  // namespace wattle::sim
