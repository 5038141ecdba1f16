#include "coordinator/logic/migration/policy.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

struct Size {
  int cores = 0;
  int gibibytes = 0;
};
/// Each move as the task's cores, and the host that it goes to.
using Moves = std::vector<std::pair<int, int>>;

// Hosts of 100 cores and 100 GiB, so that loads read as percentages. Each task has run for an hour.
struct Loaded {
  explicit Loaded(std::string_view name, std::uint32_t overload_percent = 80)
      : policy(make_migration_policy(name)) {
    cluster.settings.overload_percent = overload_percent;
    cluster.settings.idle = "off";
    cluster.modelled_move_cost = 0.1;
  }

  Host& add(std::initializer_list<Size> tasks) {
    Host& host = cluster.hosts.emplace_back();
    host.record.id = HostId{static_cast<std::uint32_t>(cluster.hosts.size() - 1)};
    host.record.facts = HostFacts{.capacity = {100_cores, 100_GiB, BitsPerSecond{100}},
                                  .curve = {.idle = {100}, .cpu = {200}},
                                  .can_hand_over = true,
                                  .checkpoints = CheckpointFacts{}};
    host.record.power.consent = host.reporting = true;
    for (const Size size : tasks) start(host.id(), size);
    return host;
  }

  Task& start(HostId host, Size size, Migrate migrate = Migrate::checkpoint) {
    JobSpec spec = job_of({task(to_cores(size.cores), 2h, 1_GiB * size.gibibytes)});
    spec.tasks[0].migrate = migrate;
    const JobId id{cluster.jobs.size() + 1};
    const JobRecord record{.id = id, .spec = std::make_shared<const JobSpec>(spec)};
    Task& started = cluster.add(Job(record)).tasks[0];
    started.record.state = TaskState::running;
    started.record.attempt = AttemptId{number(id)};
    started.record.host = host;
    started.record.started = now - 1h;
    started.phase = AttemptPhase::running;
    started.limit = started.spec->cores;
    cluster.claim_where_recorded(started, {});
    return started;
  }

  Moves round() {
    MovePlan plan(cluster, now);
    policy->propose({cluster.settings, now, cluster.random}, plan);
    Moves moves;
    for (const Move& move : plan.moves())
      moves.emplace_back(static_cast<int>(core_count(move.task.size.cores)), number(move.to));
    return moves;
  }

  Time now{24h};
  Cluster cluster{{}, {}, now};
  std::unique_ptr<MigrationPolicy> policy;
};

TEST_CASE("a task that moves goes to those that it talks to, if they leave it room") {
  for (const auto& [partner_cores, expected] : {std::pair{40, 2}, {75, 1}}) {
    Loaded fleet("cvffc");
    fleet.add({});
    fleet.add({{40, 40}});
    fleet.add({});
    const Task& mover = fleet.start(HostId{0}, {10, 10});
    const Task& partner = fleet.start(HostId{2}, {partner_cores, 5});
    CHECK(fleet.round() == Moves{{10, 1}});
    fleet.cluster.traffic.observe({role_of(fleet.cluster.job(mover.record.id.job), mover), mover.record.id},
                                  {Role{1}, partner.record.id}, {50'000'000}, false, fleet.now);
    CHECK(fleet.round() == Moves{{10, expected}});
  }
}

TEST_CASE("an overloaded host gives up tasks until it is below the level") {
  // Without each task the source is at 80/30, 75/65, 60/63 and 55/52. The targets are at 40/10, 50/60, 35/30.
  const std::pair<std::string_view, Moves> expected[] = {
      {"elastic", {{30, 3}}}, {"cvffc", {{30, 3}}}, {"rial", {{35, 3}}}, {"magnetic", {{15, 2}}}};
  for (const auto& [name, moves] : expected) {
    Loaded fleet(name);
    fleet.add({{10, 40}, {15, 5}, {30, 7}, {35, 18}});
    fleet.add({{40, 10}});
    fleet.add({{50, 60}});
    fleet.add({{35, 30}});
    fleet.cluster.settings.underload_percent = 0;
    CHECK_MESSAGE(fleet.round() == moves, name);
  }
}

TEST_CASE("elastic goes by the ratio of memory to CPU, and cvffc by their variation") {
  for (const auto& [name, target] : {std::pair<std::string_view, int>{"elastic", 1}, {"cvffc", 2}}) {
    Loaded fleet(name);
    fleet.add({{10, 10}});
    fleet.add({{40, 20}});  // To 50/30: a ratio of 0.6, and a variation of 0.25.
    fleet.add({{40, 65}});  // To 50/75: 1.5 and 0.2.
    INFO(name);
    CHECK(fleet.round() == Moves{{10, target}});
  }
}

TEST_CASE("as published, an underloaded host moves all or nothing, to hosts between the two levels") {
  for (const std::string_view name : {"elastic", "cvffc", "rial"}) {
    INFO(name);
    Loaded fleet(name);
    fleet.add({{20, 20}, {10, 10}});
    fleet.add({{30, 90}});
    fleet.add({});
    fleet.add({{50, 50}});
    CHECK(fleet.round().empty());  // The last host would reach 80%.
    fleet.add({{69, 69}});
    CHECK(fleet.round().size() == 2);
    fleet.cluster.settings.underload_percent = 29;
    CHECK(fleet.round().empty());
  }
}

TEST_CASE("a task that may not move keeps the others on its host") {
  Loaded fleet("elastic");
  fleet.add({{10, 10}});
  fleet.add({{40, 40}});
  CHECK(fleet.round().size() == 1);
  fleet.start(HostId{0}, {1, 1}, Migrate::stay);
  CHECK(fleet.round().empty());
}

TEST_CASE("by default elastic makes only moves that pay") {
  Loaded fleet("elastic", Settings().overload_percent);
  fleet.add({{100, 100}});
  fleet.add({});
  fleet.add({{25, 25}});
  Task& lone = fleet.start(HostId{1}, {20, 20});
  REQUIRE(fleet.round() == Moves{{20, 2}});

  SUBCASE("not past the level that placement fills to") { fleet.start(HostId{2}, {36, 1}); }
  SUBCASE("not of a task that has just started or moved") { lone.record.started = fleet.now - 1min; }
  SUBCASE("not from a host that scaling keeps busy") { lone.limit = 70_cores; }
  SUBCASE("not from a host that may not go off") { fleet.cluster.hosts[1].record.power.consent = false; }
  SUBCASE("not where idle hosts stay on") { fleet.cluster.settings.idle = "stay-on"; }
  CHECK(fleet.round().empty());
}

TEST_CASE("magnetic learns to evacuate where hosts then go off, and not to where they stay on") {
  // Each turn, a host has one task for 20 slots, unless it moves that away. Returns how often it did.
  const auto evacuations = [](Loaded& fleet, int cores, bool goes_off, int turns) {
    int count = 0;
    for (int turn = 0; turn < turns; ++turn) {
      Task& lone = fleet.start(HostId{0}, {cores, 1});
      fleet.cluster.hosts[0].record.power.state = PowerState::on;
      for (int slot = 0; slot < 20; ++slot) {
        fleet.now += fleet.cluster.settings.slot;
        if (fleet.round().empty()) continue;
        ++count;
        fleet.cluster.release(lone, fleet.now);
        if (goes_off) fleet.cluster.hosts[0].record.power.state = PowerState::off;
      }
      fleet.cluster.release(lone, fleet.now);
    }
    return count;
  };
  for (const bool goes_off : {true, false}) {
    // The fixed rule that it starts from is wrong in both.
    const int cores = goes_off ? 35 : 20;
    Loaded fleet("magnetic");
    fleet.add({});
    fleet.add({});
    fleet.start(HostId{1}, {40, 40}, Migrate::stay);
    fleet.start(HostId{0}, {cores, 1});
    CHECK(fleet.round().empty() == goes_off);
    fleet.cluster.release(fleet.cluster.task({JobId{2}}), fleet.now);

    evacuations(fleet, cores, goes_off, 30);
    const int trained = evacuations(fleet, cores, goes_off, 50);
    CHECK((goes_off ? trained > 45 : trained < 10));
  }
}

}  // namespace
}  // namespace wattle::test
