#include "sim/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "coordinator/logic/coordinator.hpp"
#include "coordinator/logic/placement/link_loads.hpp"
#include "sim/simulated_host.hpp"
#include "sim/timers.hpp"

namespace wattle::sim {
namespace {

using coordinator::Coordinator;

// With nothing running and nothing to come, a policy that has placed nothing for this long never will.
constexpr Duration patience = 48h;
constexpr std::uint64_t instants_per_progress = 256;
constexpr std::size_t steps_per_lesson = 1024;

HostFacts facts_of(const Fleet& fleet, std::size_t host) {
  const HostType& type = fleet.type_of(host);
  HostFacts facts{.hardware_id = std::to_string(host),
                  .capacity = type.capacity,
                  .curve = type.power.curve,
                  .can_shut_down = true,
                  .can_sleep = true,
                  .can_hand_over = true,
                  .checkpoints = CheckpointFacts{}};
  if (const std::string& networks = fleet.hosts[host].networks; !networks.empty())
    facts.labels.emplace(network_label, networks);
  return facts;
}

// A cluster whose hosts have all joined, passed their power tests, and then been off or on for long.
Result<Coordinator> coordinator_for(const Fleet& fleet, const Workload& workload, const RunSetup& setup) {
  using namespace coordinator;
  CoordinatorSetup own{.defaults = setup.settings,
                       .seed = setup.seed,
                       .keeps_records = false,
                       .modelled_move_cost = workload.move_penalty};
  own.defaults.heartbeat = Duration::zero();
  own.defaults.scaling = "per-host";
  const bool always_on = setup.settings.idle == "stay-on";
  if (always_on) own.defaults.max_booting = static_cast<std::uint32_t>(fleet.hosts.size());

  Records records;
  for (std::size_t host = 0; host < fleet.hosts.size(); ++host) {
    HostFacts facts = facts_of(fleet, host);
    const WakeProof proof{.hardware_id = facts.hardware_id, .boot_time = fleet.type_of(host).boot.time};
    records.hosts.push_back(
        {.id = HostId{static_cast<std::uint32_t>(host)},
         .name = fmt::format("host-{}", host),
         .hardware_id = proof.hardware_id,
         .facts = std::move(facts),
         .power = {.power_switch = IpmiSwitch{},
                   .consent = true,
                   .proof = proof,
                   .sleep_proof = proof,
                   .hold = always_on ? Hold::on : Hold::none,
                   .state = workload.begins_warm ? PowerState::on : PowerState::off,
                   .since = Time{} - std::max(setup.settings.min_on, setup.settings.min_off)}});
  }
  return Coordinator::create(std::move(own), records, Time{});
}

/// Moves from one instant at which something happens to the next. Messages take no time.
class Simulation {
 public:
  Simulation(const Workload& workload, const Fleet& fleet, RunSetup& setup, Coordinator coordinator);

  Result<RunResult> run();

 private:
  [[nodiscard]] Time next_arrival() const {
    return next_job_ < workload_.jobs.size() ? workload_.jobs[next_job_].arrival : never;
  }
  Result<> play_instant();
  Result<> run_host(std::size_t host);
  void submit(const WorkloadJob& job);
  Result<> perform(const coordinator::Effect& effect);
  void touch(std::size_t host);
  [[nodiscard]] Result<> tell_progress() const;
  RunResult sum_up();

  const Workload& workload_;
  const RunSetup& setup_;
  Coordinator coordinator_;
  Schedule schedule_;
  Ledger ledger_;
  RunningJobs jobs_;
  SimulatedHost::Site site_{jobs_, ledger_, schedule_};
  std::deque<SimulatedHost> hosts_;
  Timers timers_;

  Time now_;
  std::size_t next_job_ = 0;
  bool coordinator_has_news_ = true;
  std::vector<std::size_t> touched_;  ///< In this instant.
  std::vector<bool> is_touched_;
  Time horizon_;
  Time last_deadline_;  ///< Until then, a job may be waiting for better hours.
  RunResult result_;
};

Simulation::Simulation(const Workload& workload, const Fleet& fleet, RunSetup& setup, Coordinator coordinator)
    : workload_(workload),
      setup_(setup),
      coordinator_(std::move(coordinator)),
      schedule_(setup.write_schedule),
      ledger_(fleet, setup.tariffs),
      jobs_(workload, schedule_,
            [this](std::size_t host, BitsPerSecond traffic) {
              hosts_[host].add_traffic(traffic);
              touch(host);
            }),
      timers_(fleet.hosts.size()),
      is_touched_(fleet.hosts.size()) {
  if (setup.own_placement) coordinator_.set_placement_policy(std::move(setup.own_placement));
  coordinator_.set_tariffs({setup.tariffs.price, setup.tariffs.carbon});
  coordinator_.set_models(setup.models);
  for (std::size_t host = 0; host < fleet.hosts.size(); ++host) {
    agent::AgentSetup agent{.facts = facts_of(fleet, host),
                            .slot = setup.settings.slot,
                            .heartbeat = Duration::zero(),
                            .make_policy = setup.scaling_of_host(Random{setup.seed, host}.next()),
                            .scaler_rules = setup.scaler_rules,
                            .keeps_records = false};
    if (setup.settings.scaling != "per-host") agent.scaling = setup.settings.scaling;
    hosts_.emplace_back(host, fleet.type_of(host), std::move(agent), site_);
    if (workload.begins_warm) hosts_.back().begin_on();
    timers_.set(host, hosts_.back().next_event());
  }
  result_.jobs = workload.jobs.size();
  for (const WorkloadJob& job : workload.jobs) {
    for (const WorkloadTask& task : job.tasks) {
      result_.tasks += task.count;
      result_.work += task.cores * task.program.runtime * task.count;
      horizon_ = std::max(horizon_, job.arrival + task.program.runtime);
    }
    last_deadline_ = std::max(last_deadline_, job.deadline.value_or(job.arrival + setup.settings.max_wait));
  }
}

Result<RunResult> Simulation::run() {
  for (std::uint64_t instants = 1; now_ != never; ++instants) {
    if (auto played = play_instant(); !played) return fail(played.error());
    if (instants % instants_per_progress == 0) {
      if (auto told = tell_progress(); !told) return fail(told.error());
    }
    const Time from_outside = std::min({next_arrival(), timers_.first_time(), jobs_.next_service_end()});
    now_ = std::min(from_outside, coordinator_.next_wakeup());
    const Time last_news = std::max({jobs_.last_change(), site_.last_switch, horizon_, last_deadline_});
    if (from_outside == never && !coordinator_.cluster().jobs.empty() && now_ > last_news + patience) break;
  }
  return sum_up();
}

Result<> Simulation::play_instant() {
  while (timers_.first_time() <= now_) {
    if (auto ran = run_host(timers_.first()); !ran) return ran;
  }
  while (next_arrival() <= now_) submit(workload_.jobs[next_job_++]);
  while (jobs_.next_service_end() <= now_) {
    coordinator_.cancel(jobs_.take_ended_service(), coordinator::automation, now_);
    coordinator_has_news_ = true;
  }
  while (std::exchange(coordinator_has_news_, false) || coordinator_.next_wakeup() <= now_) {
    for (const coordinator::Effect& effect : coordinator_.advance(now_)) {
      if (auto done = perform(effect); !done) return done;
    }
  }
  for (const std::size_t host : touched_) {
    hosts_[host].close_instant(now_);
    timers_.set(host, hosts_[host].next_event());
    is_touched_[host] = false;
  }
  touched_.clear();
  if (setup_.learn && coordinator_.cluster().lessons.size() >= steps_per_lesson) {
    if (auto learned = setup_.learn(coordinator_.take_lessons())) coordinator_.on_learned(std::move(learned));
  }
  return {};
}

Result<> Simulation::run_host(std::size_t host) {
  const auto reports = hosts_[host].run_until(now_);
  if (!reports) return fail(reports.error());
  for (const HostReport& report : *reports) {
    coordinator_.on_report(HostId{static_cast<std::uint32_t>(host)}, report, now_);
    coordinator_has_news_ = true;
  }
  touch(host);
  if (timers_.first() == host) timers_.set(host, hosts_[host].next_event());
  return {};
}

void Simulation::submit(const WorkloadJob& job) {
  coordinator_has_news_ = true;
  if (coordinator_.submit(spec_of(job), {}, {}, now_)) return jobs_.on_submitted(job);
  for (const WorkloadTask& task : job.tasks)
    result_.unplaceable["its job would not fit even if the fleet were empty"] += task.count;
}

Result<> Simulation::perform(const coordinator::Effect& effect) {
  if (const auto* send = std::get_if<coordinator::SendOrders>(&effect)) {
    hosts_[number(send->host)].deliver(send->orders, now_);
    return run_host(number(send->host));
  }
  coordinator_has_news_ = true;
  if (const auto* on = std::get_if<coordinator::SwitchOn>(&effect)) {
    hosts_[number(on->host)].switch_on(now_);
    touch(number(on->host));
    coordinator_.on_switched_on(on->host, {}, now_);
  } else if (const auto* read = std::get_if<coordinator::ReadSwitch>(&effect)) {
    coordinator_.on_switch_read(read->host, hosts_[number(read->host)].is_on(now_), now_);
  } else {
    coordinator_.on_stored(std::get<coordinator::Store>(effect).id);
  }
  return {};
}

void Simulation::touch(std::size_t host) {
  if (!is_touched_[host]) touched_.push_back(host);
  is_touched_[host] = true;
}

Result<> Simulation::tell_progress() const {
  if (!setup_.on_progress) return {};
  return setup_.on_progress(static_cast<double>(jobs_.tasks_ended()) /
                            static_cast<double>(std::max<std::uint64_t>(result_.tasks, 1)));
}

RunResult Simulation::sum_up() {
  schedule_.flush();
  for (const auto& entry : coordinator_.cluster().jobs)
    result_.unplaceable["the placement policy never gave it a host"] += entry.second.unfinished;
  ledger_.close(std::max({horizon_, jobs_.last_change(), site_.last_switch}), result_);
  jobs_.sum_up(result_);
  result_.loose_ends = coordinator::loose_ends(setup_.settings.links, coordinator_.cluster().hosts);
  CoreSeconds requested;
  CoreSeconds undelivered;
  for (const SimulatedHost& host : hosts_) {
    requested += host.machine().requested();
    undelivered += host.machine().undelivered();
  }
  if (requested > CoreSeconds{}) result_.slav = undelivered / requested;
  result_.resizes = site_.resizes;
  result_.power_ons = site_.power_ons;
  result_.power_offs = site_.power_offs;
  return std::move(result_);
}

}  // namespace

Result<RunResult> simulate(const Workload& workload, const Fleet& fleet, RunSetup setup) {
  if (fleet.hosts.empty()) return fail("cannot simulate", "the fleet has no hosts", "give it at least one");
  auto coordinator = coordinator_for(fleet, workload, setup);
  if (!coordinator) return fail(coordinator.error());
  return Simulation(workload, fleet, setup, std::move(*coordinator)).run();
}

}  // namespace wattle::sim
