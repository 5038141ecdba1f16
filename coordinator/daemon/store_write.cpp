#include "coordinator/daemon/store.hpp"
#include "platform/transport/blobs.hpp"

namespace wattle::coordinator {
namespace {

using platform::Blob;
using platform::Database;
using platform::SqlValue;
using platform::SqlValues;
using platform::to_blob;

constexpr std::int64_t events_kept = 1'000'000;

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
  sql.run("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {job.id, Blob{to_blob(*job.spec)}, job.owner.uid, job.owner.name, job.request_key,
           micros(job.submitted), micros(job.deadline), job.cancelled, micros(job.ended),
           listed(job.owner.groups, std::identity{})});
}

void write_moves(Statements& sql, TaskId task, const TaskMoves& moves) {
  const MoveUnderWay move = moves.present.value_or(MoveUnderWay{});
  sql.run("INSERT OR REPLACE INTO task_moves VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
  sql.run(
      "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?)",
      {task.id.job,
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
  sql.run(
      "INSERT OR REPLACE INTO host_power VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?, ?)",
      {host,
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
    sql.run("INSERT OR REPLACE INTO host_sleep_proofs VALUES (?, ?, ?, ?, ?)",
            {host, slept->hardware_id, slept->boot_time.count(), micros(slept->at), slept->relayed});
  } else {
    sql.run("DELETE FROM host_sleep_proofs WHERE host = ?", {host});
  }
  sql.run("DELETE FROM host_recent_offs WHERE host = ?", {host});
  for (const Time off : power.recent_offs)
    sql.run("INSERT OR IGNORE INTO host_recent_offs VALUES (?, ?)", {host, micros(off)});
}

void write_host(Statements& sql, const HostRecord& host) {
  sql.run("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {host.id, host.name, host.removed, host.drained, host.key, host.join_key, micros(host.join_expires),
           host.join_used, host.hardware_id, MaybeBlob(host.facts).sql(), host.boot,
           MaybeBlob(host.energy).sql(), host.closure ? SqlValue(micros(host.closure->until)) : std::nullopt,
           host.closure ? SqlValue(host.closure->why) : std::nullopt});
  for (std::size_t position = 0; position < host.energy_before.size(); ++position) {
    sql.run("INSERT OR REPLACE INTO host_energy_before VALUES (?, ?, ?)",
            {host.id, position, Blob{to_blob(host.energy_before[position])}});
  }
  sql.run("DELETE FROM host_leases WHERE host = ?", {host.id});
  for (std::size_t position = 0; position < host.leases.size(); ++position) {
    const Lease& lease = host.leases[position];
    sql.run("INSERT INTO host_leases VALUES (?, ?, ?, ?, ?)",
            {host.id, position, lease.uid, lease.holder, micros(lease.until)});
  }
  write_power(sql, host.id, host.power);
}

}  // namespace

Result<> write_records(Database& database, const Records& changes) {
  Statements sql(database);
  const Counters& counters = changes.counters;
  sql.run("INSERT OR REPLACE INTO counters VALUES (1, ?, ?, ?)",
          {counters.epoch, counters.next_job, counters.next_attempt});
  for (const auto& [name, value] : changes.settings)
    sql.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", {name, value});
  for (const JobRecord& job : changes.jobs) write_job(sql, job);
  for (const TaskRecord& task : changes.tasks) write_task(sql, task);
  for (const HostRecord& host : changes.hosts) write_host(sql, host);
  for (std::size_t position = 0; position < changes.moves.size(); ++position) {
    const MeasuredMove& move = changes.moves[position];
    sql.run("INSERT OR REPLACE INTO measured_moves VALUES (?, ?, ?, ?)",
            {position, move.way, move.memory.value, move.pause.count()});
  }
  for (const AccountRecord& account : changes.accounts) {
    sql.run("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?, ?, ?)",
            {account.uid, account.name, account.recent_share, micros(account.at), account.gpu_energy.value});
  }
  for (const Event& event : changes.events) {
    sql.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            {micros(event.at), event.kind, event.actor, event.job, event.host, event.text});
  }
  if (!changes.events.empty())
    sql.run("DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ?", {events_kept});
  return sql.result();
}

}  // namespace wattle::coordinator
