#include "coordinator/logic/placement/policy.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

using Kind = PlacementReason::Kind;

// Hosts of 100 cores and 100 GiB, so that loads read as percentages.
struct Fleet {
  void add(int cores, std::int64_t gibibytes, PowerState state = PowerState::on) {
    Host& host = hosts.emplace_back();
    host.record.id = HostId{static_cast<std::uint32_t>(hosts.size() - 1)};
    host.record.facts = HostFacts{.capacity = {100_cores, 100_GiB, BitsPerSecond{100}}};
    host.record.power.state = state;
    host.reporting = state == PowerState::on;
    host.claimed = {to_cores(cores), 1_GiB * static_cast<double>(gibibytes)};
    if (cores > 0) host.tasks.insert(TaskId{});
  }
  void connect(std::size_t host, std::string networks) {
    hosts.at(host).record.facts->labels[std::string(network_label)] = std::move(networks);
  }
  [[nodiscard]] PlacementView view(Duration waited = {}) {
    return {hosts, settings, now, now - waited, random};
  }
  Proposal place(const JobSpec& spec, Duration waited = {}) {
    const Job job({.spec = std::make_shared<const JobSpec>(spec)});
    const Unit unit(job, job.groups.at(0));
    Proposal proposal = policy->place(view(waited), unit);
    if (!proposal.hosts.empty()) CHECK(!check_proposal(hosts, unit, proposal.hosts));
    return proposal;
  }

  std::vector<Host> hosts;
  Settings settings;
  std::unique_ptr<PlacementPolicy> policy = make_placement_policy("elastic");
  Random random{1};
  Time now{24h};
};

JobSpec one(int cores, std::int64_t gibibytes) {
  return job_of({task(to_cores(cores), 1h, 1_GiB * static_cast<double>(gibibytes))});
}

JobSpec clique(std::uint32_t count, int cores, std::int64_t traffic) {
  JobSpec job = one(cores, 1);
  job.tasks[0].count = count;
  job.links = {{0, 0, BitsPerSecond{traffic}}};
  return job;
}

std::vector<HostId> on(std::initializer_list<std::uint32_t> numbers) {
  std::vector<HostId> hosts;
  for (const std::uint32_t each : numbers) hosts.push_back(HostId{each});
  return hosts;
}

TEST_CASE("each connected component of a job's graph is one unit") {
  JobSpec spec = job_of(std::vector(4, task(1_cores, 1h)));
  spec.tasks[1].count = 2;
  spec.tasks[3].count = 2;
  spec.links = {{0, 2, {}}, {2, 1, {}}};
  const Job job({.spec = std::make_shared<const JobSpec>(spec)});
  CHECK(job.groups == std::vector<std::vector<std::uint32_t>>{{0, 1, 2, 3}, {4}, {5}});
}

TEST_CASE("elastic takes the host whose balance ends nearest 1") {
  Fleet fleet;
  fleet.add(10, 40);
  fleet.add(40, 10);
  fleet.add(0, 0, PowerState::off);
  CHECK(fleet.place(one(30, 1)).hosts == on({0}));
  CHECK(fleet.place(one(1, 30)).hosts == on({1}));
  CHECK(fleet.place(one(10, 40)).reason.balance == doctest::Approx(1));
}

TEST_CASE("elastic takes an empty host only if no working one has room, however well it would balance") {
  Fleet fleet;
  fleet.add(0, 0);
  fleet.add(10, 60);
  CHECK(fleet.place(one(10, 10)).hosts == on({1}));
  CHECK(fleet.place(one(10, 50)).hosts == on({0}));
}

TEST_CASE("θ starts at 80%, rises 5 points with each wake up to 100, and falls 1 each slot") {
  Fleet fleet;
  fleet.add(70, 70);
  const auto widest_that_fits = [&] {
    int cores = 0;
    while (!fleet.place(one(cores + 1, 1)).hosts.empty()) ++cores;
    return 70 + cores;
  };
  CHECK(widest_that_fits() == 80);
  fleet.policy->on_wake(fleet.view());
  CHECK(widest_that_fits() == 85);
  fleet.now += 3 * fleet.settings.slot;
  CHECK(widest_that_fits() == 82);
  for (int wakes = 0; wakes < 6; ++wakes) fleet.policy->on_wake(fleet.view());
  CHECK(widest_that_fits() == 100);
  fleet.now += fleet.settings.slot;
  CHECK(widest_that_fits() == 99);
  fleet.now += 1h;
  CHECK(widest_that_fits() == 80);
}

TEST_CASE("an empty host waives θ") {
  Fleet fleet;
  fleet.add(1, 1);
  fleet.add(0, 0);
  CHECK(fleet.place(one(95, 1)).hosts == on({1}));
}

TEST_CASE("a host is woken only when no host that is on or booting has room") {
  Fleet fleet;
  fleet.add(0, 0, PowerState::off);
  fleet.add(50, 50, PowerState::waking);
  fleet.add(70, 10);
  CHECK(fleet.place(one(10, 10)).hosts == on({2}));
  CHECK(fleet.place(one(20, 20)).hosts == on({1}));
  const Proposal wake = fleet.place(one(40, 40));
  CHECK(wake.hosts == on({0}));
  CHECK(wake.reason.kind == Kind::needs_another_host);
}

TEST_CASE("a unit that fits nowhere whole waits one slot, and then goes container by container") {
  Fleet fleet;
  fleet.add(50, 50);
  fleet.add(50, 50);
  const Proposal fresh = fleet.place(clique(2, 25, 10));
  CHECK(fresh.hosts.empty());
  CHECK(fresh.reason.kind == Kind::waits_a_slot);
  CHECK(fresh.offer_again == fleet.now + fleet.settings.slot);
  CHECK(fleet.place(clique(2, 25, 10), fleet.settings.slot).hosts == on({0, 1}));

  // With no host to wake, the cores past θ are the last resort, though not as published.
  CHECK(fleet.place(clique(3, 25, 10)).hosts.empty());
  CHECK(fleet.place(clique(3, 25, 10), fleet.settings.slot).hosts.size() == 3);
  CHECK(fleet.place(clique(5, 25, 10), fleet.settings.slot).hosts.empty());
  fleet.settings.last_resort_percent = 0;
  const Proposal too_many = fleet.place(clique(3, 25, 10), fleet.settings.slot);
  CHECK(too_many.hosts.empty());
  CHECK(too_many.offer_again == never);
}

TEST_CASE("traffic costs nothing within a host, and must fit between hosts") {
  Fleet fleet;
  fleet.add(50, 50);
  fleet.add(50, 50);
  fleet.settings.last_resort_percent = 0;
  CHECK(fleet.place(clique(2, 10, 5000)).hosts == on({0, 0}));
  CHECK(fleet.place(clique(2, 25, 100), 1h).hosts == on({0, 1}));
  CHECK(fleet.place(clique(2, 25, 101), 1h).hosts.empty());
}

TEST_CASE("a unit that needs every core of several hosts is still placed") {
  Fleet fleet;
  fleet.add(0, 0);
  fleet.add(0, 0, PowerState::off);
  CHECK(fleet.place(clique(4, 50, 0), 1h).hosts == on({0, 0, 1, 1}));
}

TEST_CASE("each scoring rule picks the host that it should") {
  Fleet fleet;
  // With 10 cores and 10 GiB more, they are at:
  fleet.add(95, 10);  // no room
  fleet.add(20, 50);  // 30, 60
  fleet.add(85, 20);  // 95, 30
  fleet.add(60, 64);  // 70, 74
  fleet.add(0, 3);    // 10, 13
  fleet.add(60, 89);  // 70, 99
  fleet.add(76, 70);  // 86, 80
  fleet.hosts[4].tasks.insert(TaskId{});
  const std::pair<std::string_view, std::uint32_t> expected[] = {
      {"first-fit", 1}, {"best-fit", 2}, {"balance", 3}, {"two-sided", 6},
      {"spread", 4},    {"pack", 5},     {"sub", 4},     {"sum", 5}};
  for (const auto& [name, host] : expected) {
    fleet.policy = make_placement_policy(name);
    CHECK_MESSAGE(fleet.place(one(10, 10)).hosts == on({host}), name);
  }
}

TEST_CASE("pack goes by shares of a host, and sum by amounts") {
  Fleet fleet;
  fleet.add(70, 70);
  fleet.add(5, 5);
  fleet.hosts[1].record.facts->capacity = {20_cores, 20_GiB};
  fleet.policy = make_placement_policy("pack");
  CHECK(fleet.place(one(1, 1)).hosts == on({0}));
  fleet.policy = make_placement_policy("sum");
  CHECK(fleet.place(one(1, 1)).hosts == on({1}));
}

TEST_CASE("round-robin takes turns, and random draws evenly, among the hosts with room") {
  Fleet fleet;
  for (const int cores : {10, 100, 50, 20}) fleet.add(cores, 1);
  fleet.policy = make_placement_policy("round-robin");
  for (const std::uint32_t host : {0, 2, 3, 0, 2}) CHECK(fleet.place(one(1, 1)).hosts == on({host}));

  fleet.policy = make_placement_policy("random");
  std::array<int, 4> draws{};
  for (int i = 0; i < 900; ++i) ++draws.at(number(fleet.place(one(1, 1)).hosts.at(0)));
  CHECK(draws[1] == 0);
  for (const int host : {0, 2, 3}) CHECK(std::abs(draws.at(host) - 300) < 50);
}

TEST_CASE(
    "every policy of the shared loop wakes a host last, keeps to labels, waits a slot and then spreads") {
  for (const std::string_view name : placement_policy_names()) {
    if (name == "planner") continue;
    INFO(name);
    Fleet fleet;
    fleet.policy = make_placement_policy(name);
    fleet.add(0, 0, PowerState::off);
    fleet.add(30, 30, PowerState::waking);
    fleet.add(70, 70);
    fleet.hosts[1].record.facts->labels["gpu"] = "yes";
    CHECK(fleet.place(one(10, 10)).hosts == on({2}));
    CHECK(fleet.place(one(40, 10)).hosts == on({1}));
    CHECK(fleet.place(one(80, 10)).hosts == on({0}));
    JobSpec picky = one(1, 1);
    picky.tasks[0].host_labels["gpu"] = "yes";
    CHECK(fleet.place(picky).hosts == on({1}));
    if (name == "unreal") continue;  // It goes container by container from the start.
    CHECK(fleet.place(clique(3, 40, 1)).reason.kind == Kind::waits_a_slot);
    CHECK(fleet.place(clique(3, 40, 1), 1h).hosts == on({1, 0, 0}));
    CHECK(fleet.place(clique(4, 40, 1), 1h).reason.kind == Kind::no_room);
  }
}

TEST_CASE("the planner keeps to labels, and a waiting job says why and starts once the policy changes") {
  Rig rig;
  rig.set("placement", "planner");
  rig.add_switched_host();
  rig.add_switched_host({}, [](HostFacts& facts) { facts.labels["gpu"] = "yes"; });
  JobSpec picky = job_of({task(8_cores, 5h)});
  picky.tasks[0].host_labels["gpu"] = "yes";
  const JobId first = rig.submit(picky);
  REQUIRE(rig.reaches(rig.nodes[0], PowerState::off));
  rig.run_for(5min);
  CHECK(rig.stored(first).tasks[0].record.host == rig.nodes[1].id);

  JobSpec patient = job_of({task(4_cores, 10min)});
  patient.due_in = 24h;
  const JobId second = rig.submit(patient);
  rig.run_for(10min);
  CHECK(contains(rig.explain(second), "it waits for room on the hosts that stay on anyway"));
  CHECK(rig.nodes[0].switch_ons == 0);

  rig.set("placement", "first-fit");
  rig.run_for(2min);
  CHECK(rig.state_of(second) == TaskState::running);
}

TEST_CASE("hosts reach each other if they share a network, or either names none") {
  Fleet fleet;
  for (int i = 0; i < 5; ++i) fleet.add(0, 0);
  fleet.connect(0, "a,");
  fleet.connect(1, "b, a");
  fleet.connect(2, "ab,,b");
  fleet.connect(3, " ");
  const auto reach = [&](int a, int b) { return reach_each_other(fleet.hosts[a], fleet.hosts[b]); };
  CHECK((reach(0, 1) && reach(1, 2) && reach(0, 3) && reach(3, 2) && reach(2, 4) && reach(4, 0)));
  CHECK_FALSE(reach(0, 2));
  CHECK_FALSE(reach(2, 0));
}

TEST_CASE("linked tasks go to a network that can hold them all") {
  Fleet fleet;
  for (const char* networks : {"small", "large", "large"}) {
    fleet.add(0, 0);
    fleet.connect(fleet.hosts.size() - 1, networks);
  }
  CHECK(fleet.place(clique(2, 60, 1), 1h).hosts == on({1, 2}));
  CHECK(fleet.place(clique(3, 60, 1), 1h).hosts.empty());

  const Job job({.spec = std::make_shared<const JobSpec>(clique(2, 60, 1))});
  const Unit unit(job, job.groups.at(0));
  CHECK(check_proposal(fleet.hosts, unit, on({0, 1})) == Misfit::unreachable);
  CHECK(pack_on_empty(fleet.hosts, unit, [](const Host&) { return true; }) == on({1, 2}));
}

TEST_CASE("a task that is tried again stays within reach of its running peers") {
  Fleet fleet;
  for (const char* networks : {"a", "b", "b"}) {
    fleet.add(50, 50);
    fleet.connect(fleet.hosts.size() - 1, networks);
  }
  Job job({.spec = std::make_shared<const JobSpec>(clique(2, 1, 1))});
  job.tasks[0].claimed_on = HostId{2};
  const Unit second(job, std::array{1U});
  CHECK(fleet.policy->place(fleet.view(), second).hosts == on({1}));
  CHECK(check_proposal(fleet.hosts, second, on({0})) == Misfit::unreachable);
}

TEST_CASE("waiting units go before new ones") {
  Rig rig;
  rig.add_host();
  rig.submit(job_of({task(8_cores, 1min)}));
  const JobId older = rig.submit(job_of({task(8_cores, 1min)}));
  rig.run_for(50s);
  const JobId newer = rig.submit(job_of({task(8_cores, 1min)}));
  rig.run_for(30s);
  CHECK(rig.state_of(older) == TaskState::running);
  CHECK(rig.state_of(newer) == TaskState::queued);
}

class Reckless final : public PlacementPolicy {
 public:
  explicit Reckless(std::vector<HostId> hosts) : hosts_(std::move(hosts)) {}
  Proposal place(const PlacementView& /*view*/, const Unit& /*unit*/) override { return {.hosts = hosts_}; }

 private:
  std::vector<HostId> hosts_;
};

TEST_CASE("no policy can overfill a host, use a closed one, or name one that is not there") {
  for (const auto& hosts : {on({0}), on({1}), on({7}), on({2, 2})}) {
    Rig rig;
    rig.add_host(2_cores);
    must(rig.operate().drain(rig.add_host().id));
    rig.add_host();
    rig.logic().set_placement_policy(std::make_unique<Reckless>(hosts));
    const JobId id = rig.submit(job_of({task(4_cores, 1min)}));
    rig.run_for(5min);
    CHECK(rig.starts.empty());
    CHECK(contains(rig.explain(id), "was refused"));
  }
}

}  // namespace
}  // namespace wattle::test
