#include "sim/inputs/generator.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "core/text.hpp"
#include "sim/inputs/fleets.hpp"

namespace wattle::sim {
namespace {

constexpr Duration slot = 30s;
constexpr Duration day = 24h;
constexpr double jobs_per_slot = 5;
constexpr double link_chance = 0.3;
constexpr double widest_job = 50;

struct Scale {
  std::uint32_t jobs = 0;
  std::uint32_t hosts = 0;
};
constexpr std::array<Scale, workload_kinds.size()> scales{{{100, 25}, {500, 100}, {5000, 500}, {4000, 70}}};

/// Each has its own sequence, so that a longer span or more jobs leave the first jobs as they were.
enum Purpose : std::uint64_t { sizes, arrivals, contents };

Duration to_tenths(double seconds) { return 100ms * std::llround(seconds * 10); }

/// Its dynamic watts are shared out among CPU, memory and network as in the published host.
HostType scaled_host(std::string name, Cores cores, Bytes memory, Watts idle, Watts dynamic) {
  HostType type = published_host();
  PowerCurve& curve = type.power.curve;
  const double factor = dynamic / (curve.at(1, 1, 1) - curve.idle);
  for (Watts* term : {&curve.cpu, &curve.cpu_squared, &curve.memory, &curve.network})
    term->value = std::round(term->value * factor * 10) / 10;
  curve.idle = idle;
  type.name = std::move(name);
  type.capacity.cores = cores;
  type.capacity.memory = memory;
  set_usual_transitions(type);
  return type;
}

Fleet fleet_of(const Recipe& recipe) {
  Fleet pattern{.types = {published_host()}, .hosts = {{}}};
  if (recipe.kind == WorkloadKind::realistic) {
    pattern = {.types = {scaled_host("old", 32_cores, 64_GiB, Watts{120}, Watts{160}),
                         scaled_host("standard", 68_cores, 68_GiB, Watts{136}, Watts{264}),
                         scaled_host("dense", 128_cores, 192_GiB, Watts{200}, Watts{400})},
               .hosts = {{0}, {1}, {0}, {1}, {0}, {1}, {2}}};
  }
  Fleet fleet{.types = pattern.types};
  fleet.hosts.resize(recipe.hosts.value_or(scales.at(static_cast<std::size_t>(recipe.kind)).hosts));
  for (std::size_t host = 0; host < fleet.hosts.size(); ++host)
    fleet.hosts[host] = pattern.hosts[host % pattern.hosts.size()];
  return fleet;
}

/// Tasks in each job, by a Burr distribution.
std::vector<std::uint8_t> draw_sizes(const Recipe& recipe) {
  Random random{recipe.seed, Purpose::sizes};
  std::vector<std::uint8_t> sizes;
  std::uint32_t left =
      recipe.tasks.value_or(recipe.jobs.value_or(scales.at(static_cast<std::size_t>(recipe.kind)).jobs));
  while (left > 0) {
    const double burr = std::pow(std::expm1(random.exponential(1 / 0.17)), 1 / 5.95);
    const double most = recipe.tasks ? std::min<double>(widest_job, left) : widest_job;
    sizes.push_back(static_cast<std::uint8_t>(std::clamp(std::round(burr), 1.0, most)));
    left -= recipe.tasks ? sizes.back() : 1;
  }
  return sizes;
}

std::vector<Time> draw_arrivals(const Recipe& recipe, std::size_t jobs) {
  Random random{recipe.seed, Purpose::arrivals};
  std::vector<Time> times;
  times.reserve(jobs);
  if (!recipe.span && recipe.kind != WorkloadKind::realistic) {
    for (Time start; times.size() < jobs; start += slot)
      times.resize(std::min<std::size_t>(jobs, times.size() + std::lround(random.exponential(jobs_per_slot))),
                   start);
    return times;
  }
  while (times.size() < jobs) {
    const double share = random.uniform();
    // Noon is four times as busy as midnight.
    if (recipe.span || random.chance((1 - 0.6 * std::cos(2 * std::numbers::pi * share)) / 1.6))
      times.emplace_back(to_tenths(share * to_seconds(recipe.span.value_or(day))));
  }
  std::sort(times.begin(), times.end());
  return times;
}

class JobDrawer {
 public:
  explicit JobDrawer(const Recipe& recipe)
      : random_{recipe.seed, Purpose::contents},
        realistic_(recipe.kind == WorkloadKind::realistic),
        sizes_(draw_sizes(recipe)),
        arrivals_(draw_arrivals(recipe, sizes_.size())) {}

  [[nodiscard]] std::size_t left() const { return sizes_.size() - drawn_; }

  WorkloadJob next() {
    WorkloadJob job{.name = std::to_string(drawn_),
                    .arrival = arrivals_[drawn_],
                    .on_full = OnFull::reject,
                    .movable = true};
    job.tasks.resize(sizes_[drawn_++]);
    for (WorkloadTask& task : job.tasks) task = draw_task();
    const Duration boot = realistic_ ? usual_boot : published_host().boot.time;
    const double stretch = realistic_ ? random_.uniform(1.2, 2.5) : random_.uniform(1.1, 1.5);
    job.deadline = job.arrival + boot + slot + to_tenths(stretch * to_seconds(job.longest_runtime()));
    job.links = draw_links(static_cast<std::uint32_t>(job.tasks.size()));
    return job;
  }

 private:
  WorkloadTask draw_task() {
    const double cores = random_.pick({{1, 38}, {2, 33}, {4, 19}, {8, 8}, {16, 2}});
    WorkloadTask task{.id = next_id_++, .cores = to_cores(cores)};
    task.memory = 1_GiB * (cores * random_.pick({{0.5, 45}, {1, 40}, {1.5, 10}, {2, 5}}));
    Program& program = task.program;
    if (realistic_) {
      program.runtime = to_tenths(std::clamp(1800 * random_.log_normal(1), 60.0, 21'600.0));
      task.estimate = to_tenths(to_seconds(program.runtime) * random_.log_normal(0.4));
      program.max_cores = task.cores * random_.pick({{1, 30}, {2, 35}, {4, 25}, {8, 10}});
      program.parallel = random_.pick({{0.7, 15}, {0.9, 30}, {0.97, 30}, {0.995, 25}});
    } else {
      // 167 slots, and then a chance of 2.7% to end in each.
      program.runtime = slot * (167 + static_cast<int>(random_.exponential(-1 / std::log1p(-0.027))));
      task.estimate = program.runtime;
      program.max_cores = 68_cores;
    }
    return task;
  }

  /// 1 to 20 Mbit/s by Zipf's law, with an exponent of 2.
  double draw_megabits() {
    while (true) {
      const double megabits = std::floor(1 / (1 - random_.uniform()));
      // That draw gives k a weight of 1 / (k (k + 1)).
      if (megabits <= 20 && random_.chance((megabits + 1) / (2 * megabits))) return megabits;
    }
  }

  /// A random graph, in which each task spreads its traffic evenly over its links.
  std::vector<Link> draw_links(std::uint32_t tasks) {
    std::vector<Link> links;
    std::vector<double> degrees(tasks);
    for (std::uint32_t first = 0; first < tasks; ++first) {
      for (std::uint32_t second = first + 1; second < tasks; ++second) {
        if (!random_.chance(link_chance)) continue;
        links.push_back({first, second});
        ++degrees[first];
        ++degrees[second];
      }
    }
    std::vector<double> shares(tasks);
    for (std::uint32_t task = 0; task < tasks; ++task)
      shares[task] = draw_megabits() / std::max(degrees[task], 1.0);
    for (Link& link : links)
      link.traffic = {1000 * std::llround(1000 * (shares[link.first] + shares[link.second]) / 2)};
    links.shrink_to_fit();
    return links;
  }

  Random random_;
  bool realistic_;
  std::vector<std::uint8_t> sizes_;
  std::vector<Time> arrivals_;
  std::size_t drawn_ = 0;
  std::uint64_t next_id_ = 0;
};

Scenario without_jobs(const Recipe& recipe) {
  return {.workload = {.slot = slot}, .fleet = fleet_of(recipe)};
}

}  // namespace

Result<WorkloadKind> parse_workload_kind(std::string_view name) {
  const auto* found = std::find(workload_kinds.begin(), workload_kinds.end(), name);
  if (found != workload_kinds.end()) return static_cast<WorkloadKind>(found - workload_kinds.begin());
  return fail(in_quotes(name) + " is not a kind of workload", {}, "give small, medium, large or realistic");
}

Scenario generate(const Recipe& recipe) {
  Scenario scenario = without_jobs(recipe);
  JobDrawer drawer(recipe);
  scenario.workload.jobs.reserve(drawer.left());
  while (drawer.left() > 0) scenario.workload.jobs.push_back(drawer.next());
  return scenario;
}

Result<> write_generated(const Recipe& recipe, const std::function<Result<>(std::string_view)>& write) {
  std::string text = scenario_opening(workload_kinds.at(static_cast<std::size_t>(recipe.kind)), recipe.seed,
                                      recipe.kind == WorkloadKind::realistic, without_jobs(recipe));
  for (JobDrawer drawer(recipe); drawer.left() > 0;) {
    append_scenario_job(text, drawer.next());
    if (drawer.left() > 0) text += ',';
    if (text.size() < Stream::piece_size) continue;
    if (auto written = write(text); !written) return written;
    text.clear();
  }
  return write(text.append(scenario_closing));
}

}  // namespace wattle::sim
