#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "coordinator/store/store.hpp"
#include "platform/transport/blobs.hpp"

namespace wattle::coordinator {
namespace {

using platform::Database;
using platform::Row;
using platform::SqlValues;

// Reads a row from left to right, and keeps the first fault.
class Columns {
 public:
  explicit Columns(const Row& row) : row_(row) {}

  template <class... Fields>
  void read(Fields&... fields) {
    (one(fields), ...);
  }
  void require(bool holds, std::string_view fault) {
    if (!holds && result_)
      result_ = fail("the coordinator's store is damaged", std::string(fault), "restore it from a backup");
  }
  [[nodiscard]] Result<> result() const { return result_; }

 private:
  template <class T>
  void one(std::optional<T>& field) {
    if (row_.is_null(next_)) {
      ++next_;
    } else {
      one(field.emplace());
    }
  }
  void one(std::string& field) { field = row_.text(next_++); }
  void one(Time& field) { field = Time{Duration{row_.integer(next_++)}}; }
  void one(Duration& field) { field = Duration{row_.integer(next_++)}; }
  void one(Consumption& field) { read(field.cpu, field.energy, field.resizes); }
  void one(Closure& field) { read(field.until, field.why); }
  void one(WakeProof& field) { read(field.hardware_id, field.boot_time, field.at, field.relayed); }
  void one(Lease& field) { read(field.uid, field.holder, field.until); }
  void one(double& field) { field = row_.real(next_++); }
  void one(Bytes& field) { field.value = row_.integer(next_++); }
  template <class Item>
  void one(std::vector<Item>& field) {
    std::istringstream list{std::string(row_.text(next_++))};
    for (std::int64_t value = 0; list >> value;) {
      if constexpr (std::is_same_v<Item, Time>) {
        field.emplace_back(Duration{value});
      } else {
        field.push_back(static_cast<Item>(value));
      }
    }
    require(list.eof(), "a list cannot be read");
  }
  template <class Tag>
  void one(Quantity<Tag, double>& field) {
    field.value = row_.real(next_++);
  }
  template <class T>
  void one(T& field) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      field = static_cast<T>(row_.integer(next_++));
    } else {
      auto value = platform::from_blob<T>(row_.text(next_++));
      require(value.has_value(), value ? "" : describe(value.error()));
      if (value) field = std::move(*value);
    }
  }

  const Row& row_;
  int next_ = 0;
  Result<> result_;
};

// Runs queries until one fails.
class Queries {
 public:
  explicit Queries(Database& database) : database_(database) {}
  void each(std::string_view sql, SqlValues values, const std::function<void(Columns&)>& take) {
    if (!result_) return;
    result_ = database_.query(sql, values, [&](const Row& row) {
      Columns columns(row);
      take(columns);
      return columns.result();
    });
  }
  template <class T>
  Result<T> yield(T value) const {
    if (!result_) return fail(result_.error());
    return value;
  }

 private:
  Database& database_;
  Result<> result_;
};

JobRecord job_from(Columns& row) {
  JobRecord job;
  JobSpec spec;
  row.read(job.id, spec, job.owner.uid, job.owner.name, job.request_key, job.submitted, job.deadline,
           job.cancelled, job.ended, job.owner.groups);
  job.spec = std::make_shared<const JobSpec>(std::move(spec));
  return job;
}

std::string tasks_where(std::string_view condition) {
  return fmt::format(
      "SELECT tasks.*, task_moves.* FROM tasks LEFT JOIN task_moves USING (job, position) WHERE {}",
      condition);
}

TaskRecord task_from(Columns& row) {
  TaskRecord task;
  row.read(task.id.job, task.id.index, task.state, task.tries, task.stop_wanted, task.not_before,
           task.attempt, task.host, task.started, task.ended, task.outcome, task.consumed,
           task.consumed_before, task.energy_source, task.energy_scope, task.consumed.gpu_energy,
           task.consumed_before.gpu_energy, task.restart_wanted);
  std::optional<JobId> has_moved;
  row.read(has_moved);
  if (!has_moved) return task;
  TaskMoves& moves = task.moves;
  std::uint32_t position = 0;
  std::optional<MoveStep> step;
  MoveUnderWay move;
  row.read(position, step, move.source, move.target, move.from, move.began, move.stopped, move.endpoint,
           moves.done, moves.paused, moves.begun, moves.earlier, moves.work_left, moves.ran,
           moves.first_started);
  move.step = step.value_or(MoveStep{});
  if (step) moves.present = move;
  return task;
}

void read_power(Columns& row, PowerRecord& power) {
  std::optional<std::string> proven_hardware;
  WakeProof proof;
  row.read(power.power_switch, power.consent, proven_hardware, proof.boot_time, proof.at, power.hold,
           power.test, power.test_failure, power.state, power.since, power.request.id, power.request.expires,
           power.asks, power.off_verified, power.fault, power.offs, power.ons, power.verified_time_off,
           proof.relayed, power.request.sleep, power.request.wake_mac);
  if (!proven_hardware) return;
  proof.hardware_id = *proven_hardware;
  power.proof = proof;
}

void read_hosts(Queries& sql, std::vector<HostRecord>& hosts) {
  sql.each("SELECT * FROM hosts ORDER BY id", {}, [&](Columns& row) {
    HostRecord& host = hosts.emplace_back();
    row.read(host.id, host.name, host.removed, host.drained, host.key, host.join_key, host.join_expires,
             host.join_used, host.hardware_id, host.facts, host.boot, host.energy, host.closure);
    row.require(number(host.id) + 1 == hosts.size(), "a host is missing");
  });
  const auto for_hosts = [&](std::string_view query, const std::function<void(Columns&, HostRecord&)>& take) {
    sql.each(query, {}, [&](Columns& row) {
      std::size_t id = 0;
      row.read(id);
      row.require(id < hosts.size(), "a host is missing");
      if (id < hosts.size()) take(row, hosts[id]);
    });
  };
  for_hosts("SELECT * FROM host_power", [](Columns& row, HostRecord& host) { read_power(row, host.power); });
  for_hosts("SELECT * FROM host_sleep_proofs",
            [](Columns& row, HostRecord& host) { row.read(host.power.sleep_proof); });
  for_hosts("SELECT host, at FROM host_recent_offs ORDER BY host, at",
            [](Columns& row, HostRecord& host) { row.read(host.power.recent_offs.emplace_back()); });
  for_hosts("SELECT host, uid, holder, until FROM host_leases ORDER BY host, position",
            [](Columns& row, HostRecord& host) { row.read(host.leases.emplace_back()); });
  for_hosts("SELECT host, energy FROM host_energy_before ORDER BY host, position",
            [](Columns& row, HostRecord& host) { row.read(host.energy_before.emplace_back()); });
}

}  // namespace

Result<Records> read_records(Database& database) {
  Queries sql(database);
  Records records;
  Counters& counters = records.counters;
  sql.each("SELECT epoch, next_job, next_attempt FROM counters", {},
           [&](Columns& row) { row.read(counters.epoch, counters.next_job, counters.next_attempt); });
  sql.each("SELECT name, value FROM settings", {}, [&](Columns& row) {
    std::string name;
    row.read(name);
    row.read(records.settings[name]);
  });
  read_hosts(sql, records.hosts);
  sql.each("SELECT * FROM jobs WHERE ended IS NULL ORDER BY id", {},
           [&](Columns& row) { records.jobs.push_back(job_from(row)); });
  sql.each(tasks_where("job IN (SELECT id FROM jobs WHERE ended IS NULL)"), {}, [&](Columns& row) {
    const TaskRecord& task = records.tasks.emplace_back(task_from(row));
    row.require(!task.host || number(*task.host) < records.hosts.size(), "a task's host is missing");
    row.require(!is_on_host(task.state) || (task.host && task.attempt), "a running task has no host");
    const std::optional<MoveUnderWay>& move = task.moves.present;
    row.require(!move || (is_on_host(task.state) &&
                          number(std::max(move->source, move->target)) < records.hosts.size()),
                "a moving task has no host");
  });
  sql.each("SELECT way, memory, pause FROM measured_moves ORDER BY position", {}, [&](Columns& row) {
    MeasuredMove& move = records.moves.emplace_back();
    row.read(move.way, move.memory, move.pause);
  });
  sql.each("SELECT * FROM accounts ORDER BY uid", {}, [&](Columns& row) {
    AccountRecord& account = records.accounts.emplace_back();
    row.read(account.uid, account.name, account.recent_share, account.at, account.gpu_energy);
  });
  return sql.yield(std::move(records));
}

Result<std::vector<Job>> read_jobs(Database& database, JobId newest, std::size_t most) {
  Queries sql(database);
  std::vector<JobRecord> records;
  sql.each("SELECT * FROM jobs WHERE id <= ? ORDER BY id DESC LIMIT ?", {newest, most},
           [&](Columns& row) { records.push_back(job_from(row)); });
  std::vector<Job> jobs;
  std::size_t tasks_read = 0;
  for (JobRecord& record : records) {
    if (tasks_read >= max_tasks_per_job) break;
    std::vector<TaskRecord> tasks;
    sql.each(tasks_where("job = ?"), {record.id}, [&](Columns& row) { tasks.push_back(task_from(row)); });
    tasks_read += jobs.emplace_back(std::move(record), tasks).tasks.size();
  }
  return sql.yield(std::move(jobs));
}

Result<std::optional<JobId>> find_request(Database& database, std::string_view request_key) {
  Queries sql(database);
  std::optional<JobId> job;
  sql.each("SELECT id FROM jobs WHERE request_key = ?", {request_key}, [&](Columns& row) { row.read(job); });
  return sql.yield(job);
}

Result<std::vector<StoredEvent>> read_events(Database& database, const EventQuery& query) {
  const std::string text = fmt::format(
      "SELECT * FROM events WHERE id > ?{}{} ORDER BY id {} LIMIT ?", query.job ? " AND job = ?" : "",
      query.host.empty() ? "" : " AND host = ?", query.after ? "ASC" : "DESC");
  std::vector<platform::SqlValue> values{query.after.value_or(0)};
  if (query.job) values.emplace_back(*query.job);
  if (!query.host.empty()) values.emplace_back(query.host);
  values.emplace_back(query.most);
  Queries sql(database);
  std::vector<StoredEvent> events;
  sql.each(text, values, [&](Columns& row) {
    auto& [id, event] = events.emplace_back();
    row.read(id, event.at, event.kind, event.actor, event.job, event.host, event.text);
  });
  if (!query.after) std::reverse(events.begin(), events.end());
  return sql.yield(std::move(events));
}

}  // namespace wattle::coordinator
