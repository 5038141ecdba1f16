#include "coordinator/logic/placement/elastic.hpp"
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
  [[nodiscard]] PlacementView view(Duration waited = {}) {
    return {hosts, settings, now, now - waited, random};
  }
  Proposal place(const JobSpec& spec, Duration waited = {}) {
    const Job job({.spec = std::make_shared<const JobSpec>(spec)});
    const Unit unit(job, job.groups.at(0));
    Proposal proposal = policy.place(view(waited), unit);
    if (!proposal.hosts.empty()) CHECK(!check_proposal(hosts, unit, proposal.hosts));
    return proposal;
  }

  std::vector<Host> hosts;
  Settings settings;
  ElasticPlacement policy;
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

TEST_CASE("θ starts at 80%, rises 5 points with each wake up to 100, and falls 1 each slot") {
  Fleet fleet;
  fleet.add(70, 70);
  const auto widest_that_fits = [&] {
    int cores = 0;
    while (!fleet.place(one(cores + 1, 1)).hosts.empty()) ++cores;
    return 70 + cores;
  };
  CHECK(widest_that_fits() == 80);
  fleet.policy.on_wake(fleet.view());
  CHECK(widest_that_fits() == 85);
  fleet.now += 3 * fleet.settings.slot;
  CHECK(widest_that_fits() == 82);
  for (int wakes = 0; wakes < 6; ++wakes) fleet.policy.on_wake(fleet.view());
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

  const Proposal too_many = fleet.place(clique(3, 25, 10), fleet.settings.slot);
  CHECK(too_many.hosts.empty());
  CHECK(too_many.offer_again == never);
}

TEST_CASE("traffic costs nothing within a host, and must fit between hosts") {
  Fleet fleet;
  fleet.add(50, 50);
  fleet.add(50, 50);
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
