// How fast the coordinator's state machine decides on a large cluster, with the default policies, on one
// thread. Each time includes making the records to store and the orders to send. It exits with 1 if a target
// is missed.

#include <fmt/core.h>

#include <chrono>

#include "agent/logic/scaler.hpp"
#include "agent/logic/scaling/factory.hpp"
#include "bench/scale/obedient_host.hpp"
#include "coordinator/logic/coordinator.hpp"
#include "models/weights.hpp"

namespace wattle::bench {
namespace {

using namespace coordinator;

constexpr double least_placements_a_second = 20'000;
constexpr double longest_slot_seconds = 1;
constexpr Time beginning{1'800'000'000s};

double seconds_of(const auto& work) {
  const auto begun = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
}

class Site {
 public:
  Site(std::uint32_t hosts, std::uint32_t on) : on_(on), logic_(start(hosts, on)) { hear_all(); }

  /// Each job comes by itself, 50 µs after the last. Returns the seconds that it took.
  double submit(std::uint32_t jobs, std::optional<Duration> due_in, Migrate migrate = Migrate::stay) {
    return seconds_of([&] {
      for (std::uint32_t job = 1; job <= jobs; ++job) {
        const TaskSpec task{.name = "work",
                            .image = fmt::format("image:{}", random_.below(50)),
                            .cores = to_cores(random_.pick({{0.5, 1}, {1, 4}, {2, 2}, {4, 1}})),
                            .memory = 1_GiB * random_.pick({{1, 1}, {2, 1}, {4, 1}}),
                            .runtime = from_seconds(random_.log_uniform(600, 36'000)),
                            .migrate = migrate};
        const Owner owner{.uid = static_cast<std::uint32_t>(random_.below(40)), .name = "owner"};
        logic_.submit({.name = "job", .due_in = due_in, .tasks = {task}}, owner, "", now_ += 50us).value();
        // The daemon's loop takes what has come meanwhile, which 16 clients keep at about this.
        if (job % 16 == 0 || job == jobs) settle();
      }
      for (int look = 0; look < 3; ++look) {
        now_ += 200ms;
        settle();
      }
    });
  }

  double hear_all() {
    return seconds_of([&] {
      for (std::uint32_t index = 0; index < on_; ++index)
        logic_.on_report(HostId{index}, hosts_[index].report(now_), now_);
      settle();
    });
  }

  void pass(Duration span) { now_ += span; }

  [[nodiscard]] std::size_t placed() const {
    std::size_t tasks = 0;
    for (const Host& host : logic_.cluster().hosts) tasks += host.tasks.size();
    return tasks;
  }

 private:
  Coordinator start(std::uint32_t hosts, std::uint32_t on) {
    Records records;
    for (std::uint32_t index = 0; index < hosts; ++index) {
      const HostFacts& facts = hosts_.emplace_back(index, now_).facts();
      records.hosts.push_back({.id = HostId{index},
                               .name = fmt::format("h{}", index),
                               .hardware_id = facts.hardware_id,
                               .facts = facts,
                               .power = {.power_switch = IpmiSwitch{.address = facts.address},
                                         .consent = true,
                                         .proof = WakeProof{facts.hardware_id, 90s, now_},
                                         .state = index < on ? PowerState::on : PowerState::off,
                                         .since = index < on ? now_ : now_ - 1h}});
    }
    return Coordinator::create({.own_kernel_boot = "head"}, records, now_).value();
  }

  void settle() {
    for (int turn = 0; turn < 2; ++turn) {
      for (const Effect& effect : logic_.advance(now_)) {
        if (const auto* store = std::get_if<Store>(&effect)) logic_.on_stored(store->id);
        if (const auto* send = std::get_if<SendOrders>(&effect))
          hosts_[number(send->host)].obey(send->orders, now_);
      }
    }
  }

  Time now_ = beginning;
  Random random_{1};
  std::vector<ObedientHost> hosts_;
  std::uint32_t on_;
  Coordinator logic_;
};

bool placements(std::string_view name, std::uint32_t on, std::optional<Duration> due_in) {
  Site site(5000, on);
  const double seconds = site.submit(50'000, due_in);
  const double rate = static_cast<double>(site.placed()) / seconds;
  fmt::print("5,000 hosts, {}: {} of 50,000 jobs placed in {:.2f} s, {:.0f} a second\n", name, site.placed(),
             seconds, rate);
  return rate >= least_placements_a_second;
}

// Every host reports, a round of migration and of power falls due, and 1,000 jobs come.
bool slot() {
  Site site(10'000, 10'000);
  site.submit(100'000, std::nullopt, Migrate::restart);
  site.hear_all();
  double slowest = 0;
  for (int each = 0; each < 5; ++each) {
    site.pass(24s);
    slowest = std::max(slowest, site.hear_all() + site.submit(1000, std::nullopt));
  }
  fmt::print("10,000 hosts, {} containers: the coordinator's slowest slot of 5 took {:.2f} s\n",
             site.placed(), slowest);
  return slowest < longest_slot_seconds;
}

// On a real cluster each host does its own.
bool resizes() {
  const agent::ScalingFactory make_policy = agent::scaling_factory(models::shipped_weights().value());
  std::vector<agent::Scaler> scalers;
  for (std::uint32_t index = 0; index < 10'000; ++index) {
    const HostFacts facts = ObedientHost(index, beginning).facts();
    agent::Scaler& scaler =
        scalers.emplace_back(facts.capacity, facts.curve, 30s, make_policy("qmix").value());
    for (std::uint64_t id = 1; id <= 10; ++id) {
      scaler.add(AttemptId{id},
                 {.request = 2_cores,
                  .ceiling = 32_cores,
                  .memory = 2_GiB,
                  .work = 2_cores * 1h,
                  .started = beginning},
                 beginning);
      scaler.observe(AttemptId{id}, {.cpu = 2_cores * 30s, .periods = 300, .throttled_periods = 300},
                     beginning + 30s);
    }
  }
  std::size_t changed = 0;
  const double seconds = seconds_of([&] {
    for (agent::Scaler& scaler : scalers) changed += scaler.decide(beginning + 30s).size();
  });
  fmt::print("10,000 agents' qmix, one after another: {} of 100,000 limits changed in {:.2f} s\n", changed,
             seconds);
  return seconds < longest_slot_seconds;
}

}  // namespace
}  // namespace wattle::bench

int main() {
  using namespace wattle;
  bool met = bench::placements("all on", 5000, std::nullopt);
  met &= bench::placements("a tenth on", 500, std::nullopt);
  met &= bench::placements("all on, with deadlines", 5000, 24h);
  met &= bench::slot();
  met &= bench::resizes();
  return met ? 0 : 1;
}
