#include <fmt/core.h>

#include <algorithm>

#include "coordinator/store/store.hpp"
#include "platform/transport/blobs.hpp"

namespace wattle::coordinator {
namespace {

using platform::Blob;
using platform::Database;
using platform::SqlValue;
using platform::SqlValues;
using platform::to_blob;

std::int64_t micros(Time time) { return time.time_since_epoch().count(); }
SqlValue micros(const std::optional<Time>& time) { return time ? SqlValue(micros(*time)) : std::nullopt; }
SqlValue joules(const std::optional<Joules>& energy) {
  return energy ? SqlValue(energy->value) : std::nullopt;
}

// Owns the bytes that a statement borrows.
class MaybeBlob {
 public:
  template <class T>
  explicit MaybeBlob(const std::optional<T>& value) {
    if (value) bytes_ = to_blob(*value);
  }
  [[nodiscard]] SqlValue sql() const { return bytes_ ? SqlValue(Blob{*bytes_}) : std::nullopt; }

 private:
  std::optional<std::string> bytes_;
};

// Runs statements until one fails.
class Statements {
 public:
  explicit Statements(Database& database) : database_(database) {}
  void run(std::string_view sql, SqlValues values) {
    if (result_) result_ = database_.execute(sql, values);
  }
  void put(std::string_view table, SqlValues values) {
    if (result_) result_ = database_.put(table, values);
  }
  [[nodiscard]] Result<> result() const { return result_; }

 private:
  Database& database_;
  Result<> result_;
};

template <class Item>
std::string listed(const std::vector<Item>& items, auto to_number) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "" : " ") + std::to_string(to_number(item));
  return text;
}

void write_job(Statements& sql, const JobRecord& job) {
  sql.put("jobs", {job.id, Blob{to_blob(*job.spec)}, job.owner.uid, job.owner.name, job.request_key,
                   micros(job.submitted), micros(job.deadline), job.cancelled, micros(job.ended),
                   listed(job.owner.groups, std::identity{})});
}

void write_moves(Statements& sql, TaskId task, const TaskMoves& moves) {
  const MoveUnderWay move = moves.present.value_or(MoveUnderWay{});
  sql.put("task_moves",
          {task.job, task.index, moves.present ? SqlValue(move.step) : std::nullopt, move.source, move.target,
           move.from, micros(move.began), micros(move.stopped), move.endpoint, moves.done,
           moves.paused.count(), listed(moves.begun, [](Time begun) { return micros(begun); }),
           listed(moves.earlier, number<AttemptId>),
           moves.work_left ? SqlValue(moves.work_left->value) : std::nullopt, moves.ran.count(),
           micros(moves.first_started)});
}

void write_task(Statements& sql, const TaskRecord& task) {
  const Consumption& now = task.consumed;
  const Consumption& before = task.consumed_before;
  sql.put("tasks", {task.id.job,
                    task.id.index,
                    task.state,
                    task.tries,
                    task.stop_wanted,
                    micros(task.not_before),
                    task.attempt,
                    task.host,
                    micros(task.started),
                    micros(task.ended),
                    MaybeBlob(task.outcome).sql(),
                    now.cpu.value,
                    joules(now.energy),
                    now.resizes,
                    before.cpu.value,
                    joules(before.energy),
                    before.resizes,
                    task.energy_source,
                    task.energy_scope,
                    joules(now.gpu_energy),
                    joules(before.gpu_energy),
                    task.restart_wanted});
  if (!task.moves.begun.empty()) write_moves(sql, task.id, task.moves);
}

void write_power(Statements& sql, HostId host, const PowerRecord& power) {
  const std::optional<WakeProof>& proof = power.proof;
  sql.put("host_power", {host,
                         Blob{to_blob(power.power_switch)},
                         power.consent,
                         proof ? SqlValue(proof->hardware_id) : std::nullopt,
                         proof ? SqlValue(proof->boot_time.count()) : std::nullopt,
                         proof ? SqlValue(micros(proof->at)) : std::nullopt,
                         power.hold,
                         power.test,
                         power.test_failure,
                         power.state,
                         micros(power.since),
                         power.request.id,
                         micros(power.request.expires),
                         power.asks,
                         power.off_verified,
                         power.fault,
                         power.offs,
                         power.ons,
                         power.verified_time_off.count(),
                         proof && proof->relayed,
                         power.request.sleep,
                         power.request.wake_mac});
  if (const std::optional<WakeProof>& slept = power.sleep_proof) {
    sql.put("host_sleep_proofs",
            {host, slept->hardware_id, slept->boot_time.count(), micros(slept->at), slept->relayed});
  } else {
    sql.run("DELETE FROM host_sleep_proofs WHERE host = ?", {host});
  }
  sql.run("DELETE FROM host_recent_offs WHERE host = ?", {host});
  for (const Time off : power.recent_offs) sql.put("host_recent_offs", {host, micros(off)});
}

void write_host(Statements& sql, const HostRecord& host) {
  sql.put("hosts",
          {host.id, host.name, host.removed, host.drained, host.key, host.join_key, micros(host.join_expires),
           host.join_used, host.hardware_id, MaybeBlob(host.facts).sql(), host.boot,
           MaybeBlob(host.energy).sql(), host.closure ? SqlValue(micros(host.closure->until)) : std::nullopt,
           host.closure ? SqlValue(host.closure->why) : std::nullopt});
  for (std::size_t position = 0; position < host.energy_before.size(); ++position) {
    sql.put("host_energy_before", {host.id, position, Blob{to_blob(host.energy_before[position])}});
  }
  sql.run("DELETE FROM host_leases WHERE host = ?", {host.id});
  for (std::size_t position = 0; position < host.leases.size(); ++position) {
    const Lease& lease = host.leases[position];
    sql.put("host_leases", {host.id, position, lease.uid, lease.holder, micros(lease.until)});
  }
  write_power(sql, host.id, host.power);
}

// A few more than have ended, so that a lowered bound is reached without one long transaction.
void drop_old_jobs(Statements& sql, const Records& changes, const Retention& kept) {
  const std::int64_t oldest_kept = static_cast<std::int64_t>(number(changes.counters.next_job)) - kept.jobs;
  const auto ended =
      std::ranges::count_if(changes.jobs, [](const JobRecord& job) { return job.ended.has_value(); });
  if (oldest_kept <= 1 || ended == 0) return;
  for (const char* rows : {"task_moves WHERE job", "tasks WHERE job", "jobs WHERE id"}) {
    sql.run(
        fmt::format(
            "DELETE FROM {} IN (SELECT id FROM jobs WHERE id < ? AND ended IS NOT NULL ORDER BY id LIMIT ?)",
            rows),
        {oldest_kept, ended + 100});
  }
}

}  // namespace

Result<> write_records(Database& database, const Records& changes, const Retention& kept) {
  Statements sql(database);
  const Counters& counters = changes.counters;
  sql.put("counters", {1, counters.epoch, counters.next_job, counters.next_attempt});
  for (const auto& [name, value] : changes.settings) sql.put("settings", {name, value});
  for (const JobRecord& job : changes.jobs) write_job(sql, job);
  for (const TaskRecord& task : changes.tasks) write_task(sql, task);
  for (const HostRecord& host : changes.hosts) write_host(sql, host);
  for (std::size_t position = 0; position < changes.moves.size(); ++position) {
    const MeasuredMove& move = changes.moves[position];
    sql.put("measured_moves", {position, move.way, move.memory.value, move.pause.count()});
  }
  for (const AccountRecord& account : changes.accounts) {
    sql.put("accounts",
            {account.uid, account.name, account.recent_share, micros(account.at), account.gpu_energy.value});
  }
  if (changes.events.empty() || !sql.result()) return sql.result();
  auto last = database.number("SELECT coalesce(max(id), 0) FROM events");
  if (!last) return fail(last.error());
  for (const Event& event : changes.events)
    sql.put("events",
            {++*last, micros(event.at), event.kind, event.actor, event.job, event.host, event.text});
  if (*last > kept.events) sql.run("DELETE FROM events WHERE id <= ?", {*last - kept.events});
  drop_old_jobs(sql, changes, kept);
  return sql.result();
}

}  // namespace wattle::coordinator
