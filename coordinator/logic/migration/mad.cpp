#include "coordinator/logic/migration/mad.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/logic/placement/curves.hpp"

namespace wattle::coordinator {
namespace {

constexpr int slots_per_round = 10;
constexpr double safety = 2.5;
constexpr std::size_t least_loads = 12;
constexpr std::size_t most_loads = 30;
/// Those after them are fuller still, and would mostly fail too.
constexpr int most_failed_evacuations = 8;

double median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

class MadRound {
 public:
  explicit MadRound(MovePlan& plan) : plan_(plan), standings_(plan.cluster().hosts.size()) {}

  void set_threshold(const Host& host, double threshold) { standing(host).threshold = threshold; }
  [[nodiscard]] double share(const Host& host, Cores more = {}) const {
    return (plan_.load(host).cores + more) / host.allowance().cores;
  }

  /// The task with the least memory moves soonest.
  void relieve(const Host& host) {
    if (share(host) <= standing(host).threshold) return;
    standing(host).gives = true;
    std::vector<Movable> tasks = plan_.movable(host);
    std::ranges::stable_sort(tasks, {}, [](const Movable& task) { return task.size.memory; });
    for (const Movable& task : tasks) {
      if (share(host) <= standing(host).threshold) break;
      move(task, "its host is overloaded, by the spread of its recent load");
    }
  }

  /// False if it could be emptied, but its tasks find no room.
  bool evacuate(const Host& host) {
    if (host.tasks.empty() || standing(host).gives || !plan_.can_be_emptied(host)) return true;
    standing(host).gives = true;
    std::vector<Movable> tasks = plan_.movable(host);
    std::ranges::stable_sort(tasks, std::greater{}, [](const Movable& task) { return task.size.cores; });
    const std::size_t before = plan_.moves().size();
    if (std::ranges::all_of(tasks,
                            [&](const Movable& task) { return move(task, "its host is the least loaded"); }))
      return true;
    plan_.keep_first(before);
    return standing(host).gives = false;
  }

 private:
  struct Standing {
    double threshold = 1;
    bool gives = false;
  };
  Standing& standing(const Host& host) { return standings_[number(host.id())]; }

  bool move(const Movable& task, std::string_view reason) {
    const Host* best = nullptr;
    Watts least;
    for (const Host* target : plan_.hosts()) {
      if (standing(*target).gives || target->empty() ||
          share(*target, task.size.cores) > standing(*target).threshold)
        continue;
      const Cores load = plan_.load(*target).cores;
      const auto draw = [&](Cores cores) {
        return whole_host_curve(*target->record.facts).at(std::min(cores / target->capacity().cores, 1.0));
      };
      const Watts added = draw(load + task.size.cores) - draw(load);
      if ((best != nullptr && added >= least) || plan_.misfit(task, *target)) continue;
      best = target;
      least = added;
    }
    return best != nullptr && plan_.add(task, *best, reason);
  }

  MovePlan& plan_;
  std::vector<Standing> standings_;
};

}  // namespace

double mad_threshold(std::vector<double> loads) {
  if (loads.size() < least_loads) return 1;
  const double middle = median(loads);
  for (double& load : loads) load = std::abs(load - middle);
  return 1 - safety * median(loads);
}

void Mad::propose(const MigrationView& view, MovePlan& plan) {
  if (view.now < next_round_) return;
  next_round_ = view.now + slots_per_round * view.settings.slot;
  loads_.resize(plan.cluster().hosts.size());
  MadRound round(plan);
  for (const Host* host : plan.hosts()) {
    std::vector<double>& loads = loads_[number(host->id())];
    if (loads.size() == most_loads) loads.erase(loads.begin());
    loads.push_back(round.share(*host));
    round.set_threshold(*host, mad_threshold(loads));
  }
  for (const Host* host : plan.hosts()) round.relieve(*host);

  std::vector by_load(plan.hosts().begin(), plan.hosts().end());
  std::ranges::stable_sort(by_load, {}, [&](const Host* host) { return round.share(*host); });
  int failures = 0;
  for (const Host* host : by_load) {
    if (!round.evacuate(*host) && ++failures == most_failed_evacuations) break;
  }
}

}  // namespace wattle::coordinator
