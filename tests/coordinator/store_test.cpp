#include "coordinator/store/store.hpp"

#include "coordinator/daemon/log_store.hpp"
#include "coordinator/store/keys.hpp"
#include "coordinator/store/schema.hpp"
#include "platform/files.hpp"
#include "tests/coordinator/stores.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using namespace coordinator;

// No field of format version 1 holds its default, so one that is not stored shows.
Records sample_v1() {
  const Time time{1'800'000'000s};
  const JobSpec spec{.name = "'); DROP TABLE jobs; --",
                     .tasks = {{.name = "frame", .count = 2, .image = "blender:4"}}};
  const JobRecord job{
      JobId{7}, std::make_shared<const JobSpec>(spec), {1000, "owner"}, "1000:abc", time, time + 2h, true};
  JobRecord finished = job;
  finished.id = JobId{6};
  finished.request_key = "1000:old";
  finished.ended = time + 1h;
  const TaskRecord task{{JobId{7}, 1},
                        TaskState::running,
                        2,
                        true,
                        time + 1s,
                        AttemptId{99},
                        HostId{0},
                        time + 2s,
                        time + 3s,
                        Outcome{Ending::timed_out, 143, "why"},
                        {CoreSeconds{1.5}, Joules{2.5}, 3},
                        {CoreSeconds{4.5}, std::nullopt, 6},
                        EnergySource::rapl,
                        EnergyScope::cpu};
  const HostEnergy energy{EnergySource::rapl, EnergyScope::cpu, Joules{1}, Joules{2}, Joules{3}, 4s};
  const PowerRecord power{IpmiSwitch{"bmc", 6230, "user", "/password", 17},
                          true,
                          WakeProof{"board", 90s, time},
                          std::nullopt,
                          Hold::off,
                          PowerTest::cycling,
                          "failed",
                          PowerState::stuck,
                          time + 4s,
                          {5, time + 5s},
                          2,
                          true,
                          "fault",
                          3,
                          4,
                          {time, time + 1s},
                          6h};
  const HostFacts facts{
      .hardware_id = "board", .capacity = {8_cores, 8_GiB, BitsPerSecond{1000}}, .task_format = 0};
  const HostRecord host{HostId{0}, "node1", true,  true, "key",  "join",   time + 6s,
                        true,      "board", facts, 12,   energy, {energy}, power};
  return {{3, JobId{8}, AttemptId{100}},
          {finished, job},
          {task},
          {host},
          {{"slot", "10s"}},
          {},
          {{time, "job.submitted", "owner", JobId{7}, "", "first"},
           {time + 1s, "host.off", "wattle", std::nullopt, "node1", "second"}}};
}

Records sample_v2() {
  Records records = sample_v1();
  const Time time{1'900'000'000s};
  records.tasks[0].moves = {
      MoveUnderWay{MoveStep::restoring, HostId{1}, HostId{0}, AttemptId{98}, time, time + 1s, "node2:7421"},
      2,
      3s,
      {time - 1h, time},
      {AttemptId{97}, AttemptId{98}},
      CoreSeconds{4.5},
      5s,
      time - 2h};
  records.moves = {{Migrate::restart, 1_GiB, 6s}, {Migrate::checkpoint, 2_GiB, 7s}};
  HostRecord& host = records.hosts.emplace_back(records.hosts[0]);
  host.id = HostId{1};
  host.closure = {time, "it fails"};
  host.facts->can_sleep = host.facts->can_hand_over = true;
  host.facts->checkpoints = {"x86_64", "avx", "node2:7421"};
  host.facts->segments = {{0xC0000200, 0xFFFFFF00}};
  host.power.power_switch = RedfishSwitch{"https://bmc", "user", "/password", "1", "/ca", "pin"};
  host.power.proof->relayed = true;
  host.power.sleep_proof = {"board", 8s, time, true};
  host.power.request = {5, time, true, "02:00:00:00:00:01"};
  records.hosts[0].power.power_switch = CommandSwitch{"strip", "7", true};
  return records;
}

Records sample() {
  Records records = sample_v2();
  const Time time{2'000'000'000s};
  records.jobs[1].owner.groups = {100, 4'000'000'000};
  records.tasks[0].consumed.gpu_energy = Joules{7.5};
  records.tasks[0].consumed_before.gpu_energy = Joules{8.5};
  records.tasks[0].restart_wanted = true;
  records.hosts[1].leases = {{1001, "ada", time}, {4'000'000'000, "ben", time + 1s}};
  records.accounts = {{1001, "ada", 0.25, time, Joules{9.5}}};
  return records;
}

void check_holds(platform::Database& database, const Records& written) {
  const Records read = must(read_records(database));
  CHECK(read.counters.epoch == 3);
  CHECK(read.counters.next_job == JobId{8});
  CHECK(read.counters.next_attempt == AttemptId{100});
  CHECK(read.settings == written.settings);
  CHECK(read.hosts == written.hosts);
  CHECK(read.tasks == written.tasks);
  CHECK(read.moves == written.moves);
  CHECK(read.accounts == written.accounts);
  REQUIRE(read.jobs.size() == 1);
  const auto fields = [](const JobRecord& job) {
    return std::tie(job.id, *job.spec, job.owner, job.request_key, job.submitted, job.deadline, job.cancelled,
                    job.ended);
  };
  CHECK(fields(read.jobs[0]) == fields(written.jobs[1]));

  const std::vector<Job> history = must(read_jobs(database, JobId{7}, 5));
  REQUIRE(history.size() == 2);
  CHECK(history[0].tasks.at(0).record.state == TaskState::queued);
  CHECK(history[1].record.ended == written.jobs[0].ended);
  CHECK(must(find_request(database, "1000:old")) == JobId{6});
  CHECK(must(find_request(database, "1001:old")) == std::nullopt);

  const auto texts = [&](const EventQuery& query) {
    std::string all;
    for (const StoredEvent& stored : must(read_events(database, query))) all += stored.event.text + ' ';
    return all;
  };
  CHECK(texts({}) == "first second ");
  CHECK(texts({.most = 1}) == "second ");
  CHECK(texts({.after = 0, .most = 1}) == "first ");
  CHECK(texts({.job = JobId{7}}) == "first ");
  CHECK(texts({.host = "node1"}) == "second ");
}

void write(platform::Database& database, const Records& records, const Retention& kept = {}) {
  must(database.transaction([&] { return write_records(database, records, kept); }));
}

TEST_CASE("every field of every record comes back from the store") {
  on_each_database([](const OpenStore& open) {
    {
      auto database = must(open(store_schema()));
      write(database, sample());
    }
    auto database = must(open(store_schema()));
    check_holds(database, sample());

    must(database.execute("UPDATE tasks SET host = 5"));
    CHECK(contains(describe(read_records(database).error()), "damaged"));
  });
}

TEST_CASE("a transaction that fails leaves nothing, and the next one works") {
  on_each_database([](const OpenStore& open) {
    auto database = must(open(store_schema()));
    CHECK(!database.transaction([&] {
      return write_records(database, sample()).and_then([&] {
        return database.execute("DELETE FROM nowhere");
      });
    }));
    CHECK(!must(is_used(database)));
    write(database, sample());
    check_holds(database, sample());
  });
}

TEST_CASE("any bytes are stored as text, and a record that is written again replaces itself") {
  on_each_database([](const OpenStore& open) {
    auto database = must(open(store_schema()));
    Records records = sample();
    write(database, records);
    records.events.clear();
    records.hosts[0].power.fault = std::string("\xff\0? $1 '", 8);
    records.tasks[0].state = TaskState::assigned;
    write(database, records);
    check_holds(database, records);
  });
}

TEST_CASE("old jobs and events go, but never a job that has not ended") {
  on_each_database([](const OpenStore& open) {
    auto database = must(open(store_schema()));
    Records records = sample();
    write(database, records);
    records = {.jobs = {records.jobs[0]}, .events = records.events};
    for (std::uint64_t id = 8; id <= 300; ++id) {
      records.jobs[0].id = JobId{id};
      records.jobs[0].request_key = std::to_string(id);
      records.counters.next_job = JobId{id + 1};
      write(database, records, {.jobs = 10, .events = 20});
    }
    CHECK(must(database.number("SELECT count(*) FROM jobs")) < 100);
    CHECK(must(database.number("SELECT count(*) FROM events")) < 200);
    CHECK(must(read_jobs(database, JobId{300}, 10)).back().record.id == JobId{291});
    CHECK(must(read_records(database)).jobs.at(0).id == JobId{7});
  });
}

TEST_CASE("a store is copied whole in both directions, with its keys") {
  on_each_database([](const OpenStore& open) {
    const RemoteKey key{"laptop", "new", "old", AccessRole::submit, "ada", Time{5s}};
    auto first = must(platform::Database::in_memory(store_schema()));
    write(first, sample());
    must(write_remote_key(first, key));
    auto second = must(open(store_schema()));
    auto third = must(platform::Database::in_memory(store_schema()));
    must(second.transaction([&] { return copy_store(first, second); }));
    must(third.transaction([&] { return copy_store(second, third); }));
    check_holds(second, sample());
    check_holds(third, sample());
    CHECK((must(read_remote_keys(third)) == std::vector{key}));
    write(second, {.events = {{.text = "third"}}});
    CHECK(must(read_events(second, {})).back().id == 3);
  });
}

TEST_CASE("a store from a newer release is refused, and left as it is") {
  on_each_database([](const OpenStore& open) {
    platform::Schema newer = store_schema();
    newer.migrations.emplace_back("CREATE TABLE novelties (id INTEGER PRIMARY KEY)");
    {
      auto database = must(open(newer));
      write(database, sample());
    }
    CHECK(contains(describe(open(store_schema()).error()), "newer"));
    auto database = must(open(newer));
    check_holds(database, sample());
  });
}

TEST_CASE("a store of each earlier format version opens whole") {
  std::vector<std::string_view> migrations;
  for (const Records& written : {sample_v1(), sample_v2()}) {
    const TempDir folder;
    const std::string dump = must(platform::read_file(
        source_dir() / "tests/coordinator" / ("store-v" + std::to_string(migrations.size() + 1) + ".sql")));
    migrations.emplace_back(dump);
    must(platform::Database::open(folder / "store.sqlite",
                                  {.application_id = 0x77617443, .migrations = migrations}));
    migrations.back() = "SELECT 1";
    auto database = must(platform::Database::open(folder / "store.sqlite", store_schema()));
    check_holds(database, written);
  }
}

TEST_CASE("a log takes each byte once, in order, and survives a restart") {
  const TempDir folder;
  const AttemptId attempt{5};
  auto logs = must(LogStore::open(folder.path(), 1_GiB));
  CHECK(must(logs.append({attempt, 0, "abc"})).stored == 3);
  CHECK(must(logs.append({attempt, 0, "abc"})).stored == 3);
  CHECK(must(logs.append({attempt, 9, "xyz"})).stored == 3);
  CHECK(must(logs.append({attempt, 2, "cde"})).stored == 5);

  logs = must(LogStore::open(folder.path(), 1_GiB));
  CHECK(must(logs.append({attempt, 0, ""})).stored == 5);
  CHECK(must(logs.read(attempt, 1)).bytes == "bcde");
  CHECK(must(logs.read(attempt, 99)).bytes.empty());
}

TEST_CASE("past the quota the oldest logs go, and a reader is told") {
  const TempDir folder;
  auto logs = must(LogStore::open(folder.path(), 64_KiB));
  for (std::uint64_t id = 1; id <= 3; ++id) must(logs.append({AttemptId{id}, 0, std::string(25'000, 'x')}));
  logs = must(LogStore::open(folder.path(), 64_KiB));
  CHECK(must(logs.read(AttemptId{1}, 0)).evicted);
  CHECK(must(logs.read(AttemptId{2}, 0)).bytes.size() == 25'000);
  CHECK(!must(logs.read(AttemptId{4}, 0)).evicted);
  CHECK(must(logs.append({AttemptId{4}, 0, std::string((21_MiB).value, 'x')})).refused);
}

}  // namespace
}  // namespace wattle::test
