#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "sim/inputs/json_reader.hpp"
#include "sim/inputs/scenario.hpp"

namespace wattle::sim {
namespace {

constexpr std::uint64_t largest_id = 1ULL << 53;  // A double holds it exactly.
constexpr double most_watts = 1e6;

/// Which of an object's required keys have been seen.
template <std::size_t count>
class Keys {
 public:
  explicit Keys(const std::array<std::string_view, count>& names) : names_(names) {}

  void see(std::string_view key) {
    const auto* found = std::find(names_.begin(), names_.end(), key);
    if (found != names_.end()) seen_[found - names_.begin()] = true;
  }
  void require(JsonReader& json, std::string_view holder) const {
    for (std::size_t key = 0; key < count; ++key) json.require(seen_[key], holder, names_[key]);
  }

 private:
  const std::array<std::string_view, count>& names_;
  std::array<bool, count> seen_{};
};

using namespace std::string_view_literals;
constexpr std::array scenario_keys{"jobs"sv, "hosts"sv, "host_types"sv};
constexpr std::array type_keys{"cores"sv, "memory"sv, "bandwidth"sv, "idle_w"sv, "cpu_w"sv, "transitions"sv};
constexpr std::array transition_keys{"off_on"sv, "on_off"sv, "sleep_on"sv, "on_sleep"sv};
constexpr std::array job_keys{"arrival"sv, "tasks"sv};
constexpr std::array task_keys{"id"sv, "cores"sv, "memory"sv, "runtime"sv};

class ScenarioReader {
 public:
  explicit ScenarioReader(Stream& text) : json_(text) {}

  Result<Scenario> read() {
    Keys keys(scenario_keys);
    json_.object([&](std::string_view key) {
      keys.see(key);
      read_part(key);
    });
    keys.require(json_, "the scenario");
    if (auto read =
            json_.finish().and_then([&] { return build_fleet(); }).and_then([&] { return order_jobs(); });
        !read)
      return fail(read.error());
    return std::move(scenario_);
  }

 private:
  struct NamedLink {
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    BitsPerSecond traffic;
  };

  Duration seconds(double least = 0) {
    return from_seconds(json_.number(least, to_seconds(longest_duration)));
  }
  Cores cores() { return to_cores(json_.number(0.001, core_count(most_cores))); }
  Bytes gigabytes() { return 1_GiB * json_.number(0, most_memory / 1_GiB); }
  BitsPerSecond megabits() { return megabit * json_.number(0, most_bandwidth / megabit); }
  Watts watts(double least = 0) { return {json_.number(least, most_watts)}; }

  void read_part(std::string_view key) {
    if (key == "jobs") return json_.array([&] { read_job(); });
    if (key == "host_types") return json_.object([&](std::string_view name) { read_type(name); });
    if (key == "hosts") {
      json_.array([&] {
        host_types_.push_back(json_.text());
        if (host_types_.size() > most_hosts) json_.fault(fmt::format("it has over {} hosts", most_hosts));
      });
    } else if (key == "slot") {
      scenario_.workload.slot = from_seconds(json_.number(1, 3600));
    } else if (key == "move_penalty") {
      scenario_.workload.move_penalty = json_.number(0, 100);
    } else {
      json_.skip();
    }
  }

  Transition read_transition() {
    Transition transition;
    int place = 0;
    json_.array([&] {
      if (place++ == 0)
        transition.time = seconds();
      else
        transition.power = watts();
    });
    if (place != 2) json_.fault("a transition is [seconds, watts]");
    return transition;
  }

  void read_transitions(HostType& type) {
    Keys keys(transition_keys);
    json_.object([&](std::string_view key) {
      keys.see(key);
      if (key == "off_on")
        type.boot = read_transition();
      else if (key == "on_off")
        type.shutdown = read_transition();
      else if (key == "sleep_on")
        type.resume = read_transition();
      else if (key == "on_sleep")
        type.suspend = read_transition();
      else
        json_.skip();
    });
    keys.require(json_, "\"transitions\"");
  }

  void read_type(std::string_view name) {
    HostType type{.name = std::string(name)};
    PowerCurve& curve = type.power.curve;
    Keys keys(type_keys);
    json_.object([&](std::string_view key) {
      keys.see(key);
      if (key == "cores")
        type.capacity.cores = cores();
      else if (key == "memory")
        type.capacity.memory = gigabytes();
      else if (key == "bandwidth")
        type.capacity.bandwidth = megabits();
      else if (key == "idle_w")
        curve.idle = watts();
      else if (key == "cpu_w")
        curve.cpu = watts(-most_watts);
      else if (key == "cpu2_w")
        curve.cpu_squared = watts(-most_watts);
      else if (key == "memory_w")
        curve.memory = watts();
      else if (key == "network_w")
        curve.network = watts();
      else if (key == "sleep_w")
        type.asleep = watts();
      else if (key == "transitions")
        read_transitions(type);
      else
        json_.skip();
    });
    keys.require(json_, "a host type");
    if (type.capacity.memory == Bytes{} || type.capacity.bandwidth == BitsPerSecond{})
      json_.fault("a host type needs some memory and some bandwidth");
    types_[type.name] = type;
  }

  void read_task() {
    WorkloadTask& task = tasks_.emplace_back();
    Keys keys(task_keys);
    json_.object([&](std::string_view key) {
      keys.see(key);
      if (key == "id")
        task.id = json_.whole_number(0, largest_id);
      else if (key == "cores")
        task.cores = cores();
      else if (key == "memory")
        task.memory = gigabytes();
      else if (key == "runtime")
        task.program.runtime = seconds(1e-6);
      else if (key == "max_cores")
        task.program.max_cores = cores();
      else if (key == "parallel")
        task.program.parallel = json_.number(0, 1);
      else if (key == "estimate")
        task.estimate = json_.null() ? std::nullopt : std::optional(seconds());
      else
        json_.skip();
    });
    keys.require(json_, "a task");
    if (task.program.max_cores == Cores{}) task.program.max_cores = task.cores;
    if (task.program.max_cores < task.cores)
      json_.fault(fmt::format("task {} has fewer \"max_cores\" than \"cores\"", task.id));
    if (tasks_.size() > max_tasks_per_job)
      json_.fault(fmt::format("a job has over {} tasks", max_tasks_per_job));
    ids_ascend_ &= task_count_ == 0 || task.id > last_id_;
    last_id_ = task.id;
    if (++task_count_ > most_tasks) json_.fault(fmt::format("it has over {} tasks", most_tasks));
  }

  void read_link() {
    NamedLink& link = links_.emplace_back();
    int place = 0;
    json_.array([&] {
      if (place < 2)
        (place == 0 ? link.first : link.second) = json_.whole_number(0, largest_id);
      else
        link.traffic = megabits();
      ++place;
    });
    if (place != 3 || link.first == link.second) json_.fault("a link is [task, another task, Mbit/s]");
    if (links_.size() > max_linked_pairs_per_job)
      json_.fault(fmt::format("a job has over {} links", max_linked_pairs_per_job));
  }

  std::uint32_t place_of(std::uint64_t id) {
    // Ids nearly always count up.
    if (const std::uint64_t guess = id - tasks_.front().id; guess < tasks_.size() && tasks_[guess].id == id)
      return static_cast<std::uint32_t>(guess);
    const auto found =
        std::find_if(tasks_.begin(), tasks_.end(), [&](const auto& task) { return task.id == id; });
    if (found == tasks_.end()) json_.fault(fmt::format("a link names task {}, which is not in its job", id));
    return static_cast<std::uint32_t>(found - tasks_.begin());
  }

  void read_job() {
    WorkloadJob job{
        .name = std::to_string(scenario_.workload.jobs.size()), .on_full = OnFull::reject, .movable = true};
    tasks_.clear();
    links_.clear();
    Keys keys(job_keys);
    json_.object([&](std::string_view key) {
      keys.see(key);
      if (key == "arrival")
        job.arrival = Time{seconds()};
      else if (key == "deadline")
        job.deadline = json_.null() ? std::nullopt : std::optional(Time{seconds()});
      else if (key == "tasks")
        json_.array([&] { read_task(); });
      else if (key == "links")
        json_.array([&] { read_link(); });
      else
        json_.skip();
    });
    keys.require(json_, "a job");
    if (tasks_.empty()) return json_.fault("a job has no tasks");
    // Copies take no more room than they need.
    job.tasks = tasks_;
    job.links.reserve(links_.size());
    for (const NamedLink& link : links_)
      job.links.push_back({place_of(link.first), place_of(link.second), link.traffic});
    scenario_.workload.jobs.push_back(std::move(job));
  }

  Result<> build_fleet() {
    Fleet& fleet = scenario_.fleet;
    std::map<std::string, std::uint32_t> places;
    for (const std::string& name : host_types_) {
      if (!types_.contains(name)) return refuse("\"host_types\" lacks the type " + in_quotes(name));
      const auto [place, is_new] = places.emplace(name, fleet.types.size());
      if (is_new) fleet.types.push_back(types_[name]);
      fleet.hosts.push_back({.type = place->second});
    }
    if (fleet.hosts.empty()) return refuse("the scenario has no hosts");
    return {};
  }

  Result<> order_jobs() {
    std::vector<WorkloadJob>& jobs = scenario_.workload.jobs;
    if (jobs.empty()) return refuse("the scenario has no jobs");
    const auto earlier = [](const auto& a, const auto& b) { return a.arrival < b.arrival; };
    if (!std::is_sorted(jobs.begin(), jobs.end(), earlier))
      std::stable_sort(jobs.begin(), jobs.end(), earlier);
    if (ids_ascend_) return {};
    std::vector<std::uint64_t> ids;
    ids.reserve(task_count_);
    for (const WorkloadJob& job : jobs)
      for (const WorkloadTask& task : job.tasks) ids.push_back(task.id);
    std::sort(ids.begin(), ids.end());
    if (const auto twice = std::adjacent_find(ids.begin(), ids.end()); twice != ids.end())
      return refuse(fmt::format("two tasks have the id {}", *twice));
    return {};
  }

  JsonReader json_;
  Scenario scenario_;
  std::map<std::string, HostType> types_;
  std::vector<std::string> host_types_;
  std::uint64_t task_count_ = 0;
  std::uint64_t last_id_ = 0;
  bool ids_ascend_ = true;  ///< Then none is repeated, and they need not be sorted to see that.
  // Of the job being read.
  std::vector<WorkloadTask> tasks_;
  std::vector<NamedLink> links_;
};

}  // namespace

Result<Scenario> read_scenario(Stream& text) { return ScenarioReader(text).read(); }

}  // namespace wattle::sim
