#include "coordinator/logic/coordinator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/admission.hpp"
#include "coordinator/logic/dependencies.hpp"
#include "coordinator/logic/image_bars.hpp"
#include "coordinator/logic/orders.hpp"
#include "coordinator/logic/power/cap.hpp"
#include "coordinator/logic/power/cycle.hpp"
#include "coordinator/logic/reports.hpp"
#include "coordinator/logic/tasks.hpp"
#include "coordinator/logic/users/caps.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

// A reader of logs asks several times a second; this outlasts a slow one.
constexpr Duration logs_wanted_for = 1min;
// It is stored among the settings.
constexpr std::string_view panic_key = "panic";

void note_arrival(Rhythm& rhythm, const Job& job) {
  Cores request;
  for (const Task& task : job.tasks) request += task.spec->cores;
  rhythm.note_job(request, job.record.submitted, job.record.deadline);
}

Result<> check_acceptable(const Cluster& cluster, const Job& job) {
  const JobSpec& spec = *job.record.spec;
  for (const auto* ids : {&spec.after, &spec.after_any}) {
    for (const JobId id : *ids) {
      if (id >= job.record.id)
        return fail(fmt::format("there is no job {} to wait for", number(id)), "",
                    "`wattle jobs` lists them");
      if (const Job* earlier = cluster.find_job(id))
        if (auto checked = check_can_await(*earlier, ids == &spec.after); !checked) return checked;
    }
  }
  return check_could_ever_fit(cluster.hosts, job).and_then([&] {
    return check_within_caps(cluster.caps, job);
  });
}

}  // namespace

Result<Coordinator> Coordinator::create(CoordinatorSetup setup, const Records& stored, Time now) {
  for (const auto& [name, value] : stored.settings) {
    if (name == panic_key) {
      setup.defaults.panic = value == "on";
    } else if (auto applied = apply_setting(setup.defaults, name, value); !applied) {
      return fail(applied.error());
    }
  }
  return Coordinator(std::move(setup), stored, now);
}

Coordinator::Coordinator(CoordinatorSetup setup, const Records& stored, Time now)
    : cluster_(stored, std::move(setup.defaults), now),
      scheduler_(cluster_, make_placement_policy(cluster_.settings.placement)),
      migrator_(make_migration_policy(cluster_.settings.migration)),
      power_(make_idle_policy(cluster_.settings.idle)) {
  cluster_.own_kernel_boot = std::move(setup.own_kernel_boot);
  cluster_.time_zone = std::move(setup.time_zone);
  if (cluster_.settings.panic) panic_stored_by_ = WriteId{};
  cluster_.random = Random{setup.seed};
  cluster_.keeps_records = setup.keeps_records;
  cluster_.modelled_move_cost = setup.modelled_move_cost;
  // This is the first write, so no orders carry the new epoch before it is stored.
  cluster_.log(
      {.at = now,
       .kind = "coordinator.started",
       .actor = std::string(automation),
       .text = fmt::format("the coordinator started with {} unfinished job(s)", cluster_.jobs.size())});
}

Result<JobId> Coordinator::submit(JobSpec spec, Owner owner, std::string request_key, Time now) {
  if (spec.due_at && *spec.due_at <= now) {
    return fail(fmt::format("the deadline {} has passed", to_text(*spec.due_at)), "",
                "give a later one, or none");
  }
  const JobId id = cluster_.counters.next_job;
  const std::optional<Time> deadline = spec.due_in ? now + *spec.due_in : spec.due_at;
  Job job({.id = id,
           .spec = std::make_shared<const JobSpec>(std::move(spec)),
           .owner = std::move(owner),
           .request_key = std::move(request_key),
           .submitted = now,
           .deadline = deadline});
  lift_bars(cluster_, *job.record.spec);
  if (auto checked = check_acceptable(cluster_, job); !checked) return fail(checked.error());
  bar_local_images(cluster_, *job.record.spec, now);

  cluster_.counters.next_job = after(id);
  cluster_.changed(job);
  note_arrival(cluster_.rhythm, job);
  if (cluster_.keeps_records)
    cluster_.log(
        {.at = now,
         .kind = "job.submitted",
         .actor = job.record.owner.name,
         .job = id,
         .text = fmt::format("{}: submitted with {} task(s)", job.record.spec->name, job.tasks.size())});
  queue_job(cluster_, cluster_.add(std::move(job)));
  return id;
}

void Coordinator::cancel(JobId id, std::string_view actor, Time now) {
  if (cluster_.find_job(id) == nullptr) return;
  Job& job = cluster_.job(id);
  if (job.record.ended || std::exchange(job.record.cancelled, true)) return;
  cluster_.changed(job);
  cluster_.log({.at = now,
                .kind = "job.cancelling",
                .actor = std::string(actor),
                .job = id,
                .text = fmt::format("{}: to be cancelled", job.record.spec->name)});
  for (Task& task : job.tasks) stop_task(cluster_, task, now);
}

Result<std::string> Coordinator::set(std::string_view name, std::string_view value, std::string_view actor,
                                     Time now) {
  const Settings before = cluster_.settings;
  auto shown = apply_setting(cluster_.settings, name, value);
  if (!shown) return shown;
  const Settings& settings = cluster_.settings;
  // Only here, since a store may hold such a pair from before.
  if (is_among(name, {"migration.underload", "migration.overload"}) &&
      settings.underload_percent >= settings.overload_percent) {
    const std::string cause = fmt::format("migration.underload ({}) must be below migration.overload ({})",
                                          settings.underload_percent, settings.overload_percent);
    cluster_.settings = before;
    return fail(fmt::format("cannot set {}", name), cause, "change the other first");
  }
  if (settings.placement != before.placement)
    scheduler_.set_policy(cluster_, make_placement_policy(settings.placement));
  else if (name.starts_with("placement.") || is_among(name, {"learning", "mode", "scaling"}))
    scheduler_.reconsider();
  if (settings.migration != before.migration) migrator_.set_policy(make_migration_policy(settings.migration));
  if (settings.idle != before.idle) power_.set_policy(make_idle_policy(settings.idle));
  if (settings.silence() < before.silence()) {
    // Hosts have kept the old pace, and hear of the new one only now.
    for (Host& host : cluster_.hosts) {
      if (host.reporting && host.record.power.state == PowerState::on) host.heard = now;
    }
  }
  if (!settings.power_cap) apply_power_cap(cluster_);
  cluster_.changed_setting(name, *shown);
  cluster_.log({.at = now,
                .kind = "policy.set",
                .actor = std::string(actor),
                .text = fmt::format("{} = {}", name, *shown)});
  return shown;
}

void Coordinator::set_panic(bool panic, std::string_view actor, std::string_view reason, Time now) {
  if (std::exchange(cluster_.settings.panic, panic) == panic) return;
  panic_stored_by_ = panic ? std::optional(after(last_write_)) : std::nullopt;
  cluster_.changed_setting(panic_key, panic ? "on" : "off");
  scheduler_.reconsider();
  cluster_.log(
      {.at = now,
       .kind = panic ? "cluster.panic" : "cluster.resumed",
       .actor = std::string(actor),
       .text = panic ? with_reason("nothing moves or goes off, limits are restored, and all hosts are woken",
                                   reason)
                     : "the panic is over"});
  std::size_t nudged = 0;
  for (Host& host : cluster_.hosts) {
    // Otherwise they would all go off again at once.
    if (!panic) host.idle_since = now;
    if (panic && !host.record.removed) PowerCycle(cluster_, host, now).on_panic(nudged);
  }
}

void Coordinator::panic(std::string_view actor, Time now, std::string_view reason) {
  set_panic(true, actor, reason, now);
}
void Coordinator::resume(std::string_view actor, Time now) { set_panic(false, actor, {}, now); }

HostCommands Coordinator::hosts(std::string actor, Time now, std::string_view reason) {
  return {cluster_, std::move(actor), reason, now};
}

Result<> Coordinator::enrol(HostId host, const std::string& key, const std::string& hardware_id, Time now) {
  return coordinator::enrol(cluster_, cluster_.host(host), key, hardware_id, now);
}

void Coordinator::learn_from(std::span<const Job> jobs) {
  for (const Job& job : jobs) {
    note_arrival(cluster_.rhythm, job);
    for (const Task& task : job.tasks) {
      if (task.record.state != TaskState::done) continue;
      cluster_.runs.note(job.record, task);
      cluster_.signatures.note_stored(task);
    }
  }
  for (const Host& host : cluster_.hosts) {
    for (const TaskId id : host.tasks) cluster_.task(id).expected = cluster_.expect(*cluster_.task(id).spec);
  }
}

void Coordinator::set_tariffs(Tariffs tariffs) {
  cluster_.tariffs = std::move(tariffs);
  scheduler_.reconsider();
}

void Coordinator::set_caps(std::vector<Cap> caps) {
  if (caps == cluster_.caps) return;
  cluster_.caps = std::move(caps);
  scheduler_.reconsider();
}

void Coordinator::want_logs(TaskId task, Time now) {
  const Job* job = cluster_.find_job(task.job);
  if (job == nullptr || task.index >= job->tasks.size()) return;
  Task& wanted = cluster_.task(task);
  const bool is_news = std::exchange(wanted.logs_wanted_until, now + logs_wanted_for) <= now;
  if (is_news && is_on_host(wanted.record.state)) cluster_.changed_orders(wanted);
}

bool Coordinator::on_report(HostId host, const HostReport& report, Time now) {
  Host& sender = cluster_.host(host);
  if (!accept_report(cluster_, sender, report, now) || !PowerCycle(cluster_, sender, now).on_report(report))
    return false;
  apply_report(cluster_, sender, report, now);
  sender.urgent_orders = true;
  return true;
}

void Coordinator::on_stored(WriteId through) {
  stored_through_ = std::max(stored_through_, through);
  for (; !held_orders_.empty() && held_orders_.front().first <= through; held_orders_.pop_front()) {
    hosts_with_held_orders_.erase(held_orders_.front().second.host);
    effects_.emplace_back(std::move(held_orders_.front().second));
  }
  for (; !finished_jobs_.empty() && finished_jobs_.front().first <= through; finished_jobs_.pop_front()) {
    cluster_.erase(finished_jobs_.front().second);
  }
}

void Coordinator::on_own_segments(std::vector<Segment> segments) {
  if (segments == cluster_.own_segments) return;
  cluster_.own_segments = std::move(segments);
  cluster_.review_all_hosts();
}

void Coordinator::on_switch_read(HostId host, const Result<bool>& is_on, Time now) {
  PowerCycle(cluster_, cluster_.host(host), now).on_switch_read(is_on);
}

void Coordinator::on_switched_on(HostId host, const Result<>& result, Time now) {
  PowerCycle(cluster_, cluster_.host(host), now).on_switched_on(result);
}

std::vector<Effect> Coordinator::advance(Time now) {
  // Placement goes first, so that a host is never closed while there is work for it.
  do {
    lift_old_bars(cluster_, now);
    if (cluster_.settings.power_cap && !cluster_.power_changed.empty()) apply_power_cap(cluster_);
    scheduler_.advance(cluster_, now);
    if (!scheduler_.holds_queue()) migrator_.advance(cluster_, now);
    if (cluster_.settings.power_cap && !cluster_.power_changed.empty()) apply_power_cap(cluster_);
    power_.advance(cluster_, scheduler_.holds_queue(), now, effects_);
    settle_dependents(cluster_, now);
  } while (Scheduler::has_news(cluster_) || !cluster_.power_changed.empty() || next_wakeup() <= now);
  store_changes();
  send_orders(now);
  return std::exchange(effects_, {});
}

void Coordinator::store_changes() {
  if (std::optional<Records> changes = cluster_.take_changes()) {
    last_write_ = after(last_write_);
    effects_.emplace_back(Store{last_write_, std::move(*changes)});
  }
  for (const JobId id : cluster_.newly_ended) {
    if (cluster_.keeps_records) {
      finished_jobs_.emplace_back(last_write_, id);
    } else {
      cluster_.erase(id);
    }
  }
  cluster_.newly_ended.clear();
}

void Coordinator::send_orders(Time now) {
  std::erase_if(cluster_.orders_changed, [&](HostId id) {
    Host& host = cluster_.host(id);
    if (!host.reporting) return true;
    if (std::exchange(host.urgent_orders, false) && cluster_.settings.panic &&
        last_write_ > stored_through_) {
      effects_.emplace_back(SendOrders{id, orders_before_storing(cluster_, host, ++orders_sent_)});
      host.to_relay.clear();
    }
    if (hosts_with_held_orders_.contains(id)) return false;
    SendOrders send{id, orders_for(cluster_, host, ++orders_sent_, now)};
    host.to_relay.clear();
    if (last_write_ <= stored_through_) {
      effects_.emplace_back(std::move(send));
    } else {
      held_orders_.emplace_back(last_write_, std::move(send));
      hosts_with_held_orders_.insert(id);
    }
    return true;
  });
}

Time Coordinator::next_wakeup() const {
  Time due = std::min({scheduler_.next_wakeup(), migrator_.next_wakeup(), power_.next_wakeup()});
  for (const auto& barred : cluster_.barred_images) due = std::min(due, barred.second);
  return due;
}

std::optional<StaysOn> Coordinator::why_on(const Host& host, Time now) const {
  return coordinator::why_on(host, power_.rails(cluster_, scheduler_.holds_queue(), now));
}

}  // namespace wattle::coordinator
