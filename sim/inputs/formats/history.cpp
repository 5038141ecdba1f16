// What `wattle history` prints; coordinator/daemon/history_commands.cpp writes its hosts and jobs.

#include <fmt/core.h>

#include "core/history_format.hpp"
#include "core/text.hpp"
#include "sim/inputs/fleets.hpp"
#include "sim/inputs/formats/formats.hpp"
#include "sim/inputs/json_reader.hpp"
#include "sim/inputs/scenario.hpp"

namespace wattle::sim {
namespace {

constexpr double most_watts = 1e6;
/// A task that used this much more than its request was given more, and could use it.
constexpr double clearly_more = 1.05;

class HistoryReader {
 public:
  HistoryReader(Stream& text, Log& log) : json_(text), log_(log) {}

  Result<> read() {
    bool versioned = false;
    json_.object([&](std::string_view key) {
      if (key == "hosts") return json_.array([&] { read_host(); });
      if (key == "jobs") return json_.array([&] { read_job(); });
      if (key != "version") return json_.skip();
      versioned = true;
      if (json_.whole_number(1, 1'000'000) > history_version)
        json_.fault("a newer wattle wrote it", "upgrade this one");
    });
    json_.require(versioned, "the history", "version");
    if (!fleet_.hosts.empty()) {
      const bool some_draw_less =
          std::ranges::any_of(fleet_.types, [](const HostType& type) { return type.off < usual_standby; });
      log_.fleet = std::move(fleet_);
      log_.assume(
          fmt::format("Each host draws what its agent's curve says, and {}{} W when off. It boots as fast "
                      "as in its power test, or else in {}.",
                      some_draw_less ? "at most " : "", usual_standby.value, to_text(usual_boot)));
    }
    log_.assume(
        "Each task runs as long as its last attempt did. One that used more than its request would take "
        "longer at the request, and can use as much again. Any host can run any task.");
    return json_.finish();
  }

 private:
  Cores cores() { return to_cores(json_.number(0.001, core_count(most_cores))); }
  Bytes bytes() { return {static_cast<std::int64_t>(json_.whole_number(1, most_memory.value))}; }
  BitsPerSecond bit_rate() {
    return {static_cast<std::int64_t>(json_.whole_number(0, most_bandwidth.value))};
  }
  Duration seconds() { return from_seconds(json_.number(0, most_run_seconds)); }
  Watts watts() { return {json_.number(-most_watts, most_watts)}; }
  Time time() {
    const auto parsed = parse_time(json_.text());
    if (!parsed) json_.fault(parsed.error().what, parsed.error().cure);
    return parsed.value_or(Time{});
  }

  void read_host() {
    HostType type{.capacity = {.bandwidth = usual_bandwidth}};
    PowerCurve& curve = type.power.curve;
    FleetHost host;
    std::string name;
    std::optional<Duration> boot;
    json_.object([&](std::string_view key) {
      if (json_.null()) return;
      if (key == "name")
        name = json_.text();
      else if (key == "networks")
        host.networks = json_.text();
      else if (key == "cores")
        type.capacity.cores = cores();
      else if (key == "memory_bytes")
        type.capacity.memory = bytes();
      else if (key == "bits_per_second")
        type.capacity.bandwidth = bit_rate();
      else if (key == "idle_watts")
        curve.idle = watts();
      else if (key == "cpu_watts")
        curve.cpu = watts();
      else if (key == "cpu_squared_watts")
        curve.cpu_squared = watts();
      else if (key == "memory_watts")
        curve.memory = watts();
      else if (key == "network_watts")
        curve.network = watts();
      else if (key == "boot_seconds")
        boot = seconds();
      else
        json_.skip();
    });
    json_.require(type.capacity.cores > Cores{}, "a host", "cores");
    json_.require(type.capacity.memory > Bytes{}, "a host", "memory_bytes");
    json_.require(curve.at(1) > Watts{}, "a host", "idle_watts");
    if (fleet_.hosts.size() == most_hosts) json_.fault(fmt::format("it has over {} hosts", most_hosts));
    set_usual_transitions(type);
    type.off = usual_standby_of(type);
    type.boot.time = boot.value_or(usual_boot);
    // Hosts that are alike share a type, which is named after the first.
    const auto alike = std::find_if(fleet_.types.begin(), fleet_.types.end(), [&](const HostType& other) {
      type.name = other.name;
      return type == other;
    });
    host.type = static_cast<std::uint32_t>(alike - fleet_.types.begin());
    type.name = name;
    if (alike == fleet_.types.end()) fleet_.types.push_back(type);
    fleet_.hosts.push_back(host);
  }

  /// Nothing if it never ran. Its `demand` is its mean use, which only a service keeps.
  std::optional<LoggedTask> read_task() {
    LoggedTask task;
    std::optional<Duration> ran;
    CoreSeconds used;
    json_.object([&](std::string_view key) {
      if (json_.null()) return;
      if (key == "cores")
        task.cores = cores();
      else if (key == "max_cores")
        task.ceiling = cores();
      else if (key == "memory_bytes")
        task.memory = bytes();
      else if (key == "estimate_seconds")
        task.estimate = seconds();
      else if (key == "run_seconds")
        ran = seconds();
      else if (key == "cpu_seconds")
        used = {json_.number(0, most_run_seconds)};
      else
        json_.skip();
    });
    json_.require(task.cores > Cores{}, "a task", "cores");
    if (!ran) log_.skip("it is a task that never ran", json_.line());
    if (!ran || !json_.good()) return std::nullopt;
    task.runtime = *ran;
    const Cores mean = std::min(used / std::max<Duration>(*ran, 1s), most_cores);
    task.demand = std::make_shared<const Demand>(std::max<Duration>(*ran, 1s), std::vector{mean});
    if (task.ceiling) task.ceiling = std::max(*task.ceiling, task.cores);
    if (mean > task.cores * clearly_more) {
      task.max_cores = in_steps(mean);
      task.parallel = 1;
    }
    return task;
  }

  Link read_link() {
    Link link;
    int place = 0;
    json_.array([&] {
      if (place < 2)
        (place == 0 ? link.first : link.second) =
            static_cast<std::uint32_t>(json_.whole_number(0, max_tasks_per_job));
      else
        link.traffic = bit_rate();
      ++place;
    });
    if (place != 3 || link.first == link.second) json_.fault("a link is [task, another task, bit/s]");
    return link;
  }

  void read_job() {
    LoggedJob job;
    std::vector<std::optional<LoggedTask>> tasks;
    std::optional<Time> submitted;
    json_.object([&](std::string_view key) {
      if (json_.null()) return;
      if (key == "name")
        job.name = json_.text();
      else if (key == "kind")
        job.kind = json_.text() == "service" ? JobKind::service : JobKind::batch;
      else if (key == "on_full")
        job.on_full = json_.text() == "reject" ? OnFull::reject : OnFull::wait;
      else if (key == "submitted")
        submitted = time();
      else if (key == "deadline")
        job.deadline = time();
      else if (key == "tasks")
        json_.array([&] { tasks.push_back(read_task()); });
      else if (key == "links")
        json_.array([&] { job.links.push_back(read_link()); });
      else
        json_.skip();
    });
    json_.require(submitted.has_value(), "a job", "submitted");
    if (tasks.size() > max_tasks_per_job || job.links.size() > max_linked_pairs_per_job ||
        log_.containers > most_tasks)
      json_.fault("it has more tasks or links than wattle takes");
    job.arrival = submitted.value_or(Time{});
    if (json_.good()) add_what_ran(std::move(job), tasks);
  }

  void add_what_ran(LoggedJob job, std::vector<std::optional<LoggedTask>>& tasks) {
    std::vector<std::uint32_t> places;
    for (std::optional<LoggedTask>& task : tasks) {
      places.push_back(static_cast<std::uint32_t>(job.tasks.size()));
      if (!task) continue;
      if (job.kind == JobKind::batch) {
        task->runtime =
            from_seconds(to_seconds(task->runtime) * (task->max_cores.value_or(task->cores) / task->cores));
        task->demand.reset();
      }
      job.tasks.push_back(*task);
    }
    std::erase_if(job.links, [&](const Link& link) {
      return std::max(link.first, link.second) >= tasks.size() || !tasks[link.first] || !tasks[link.second];
    });
    for (Link& link : job.links) link = {places[link.first], places[link.second], link.traffic};
    if (!job.tasks.empty()) log_.add(std::move(job));
  }

  JsonReader json_;
  Log& log_;
  Fleet fleet_;
};

}  // namespace

Result<> read_history(Stream& text, Log& log) { return HistoryReader(text, log).read(); }

}  // namespace wattle::sim
