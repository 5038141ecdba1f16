// What placement learns from hosts: their fitted curves, and who talks to whom.

#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

constexpr BitsPerSecond busy_link{50'000'000};
constexpr PowerCurve dear{.idle{200}, .cpu{300}};
constexpr PowerCurve cheap{.idle{100}, .cpu{150}};

void fit(Rig& rig, Node& node, PowerCurve curve, EnergyScope scope) {
  node.facts.fitted = {.curve = curve, .scope = scope};
  node.agent->on_fitted_curve(*node.facts.fitted);
  REQUIRE(rig.run_until([&] { return rig.host(node).record.facts->fitted == node.facts.fitted; }));
}

Node& add_labelled(Rig& rig) {
  return rig.add_host(8_cores, 8_GiB, [](HostFacts& facts) {
    facts.labels["at"] = facts.address;
    facts.curve = {.idle{150}, .cpu{200}};
  });
}

JobSpec named(const std::string& name, Cores cores = 1_cores, Bytes memory = 1_GiB) {
  JobSpec spec = job_of({task(cores, 1000h, memory)});
  spec.name = name;
  return spec;
}

JobSpec pinned(JobSpec spec, const Node& node) {
  spec.tasks[0].host_labels["at"] = node.facts.address;
  return spec;
}

TaskRecord start(Rig& rig, JobSpec spec) {
  const JobId id = rig.submit(std::move(spec));
  REQUIRE(rig.run_until([&] { return rig.state_of(id) == TaskState::running; }));
  return rig.stored(id).tasks[0].record;
}

void end(Rig& rig, const TaskRecord& task) {
  rig.logic().cancel(task.id.job, "owner", rig.now);
  REQUIRE(rig.run_until([&] { return rig.state_of(task.id.job) == TaskState::cancelled; }));
}

// The number of the host that the job goes to. It is then taken away again.
std::uint32_t choice_for(Rig& rig, JobSpec spec = named("probe")) {
  const TaskRecord task = start(rig, std::move(spec));
  end(rig, task);
  return number(*task.host);
}

void report(Rig& rig, Node& node, std::vector<Flow> flows) {
  node.agent->on_flows(std::move(flows));
  rig.run_for(10s);
  node.agent->on_flows({});
}

TEST_CASE("a whole-host fit replaces the configured curve, for empty and for working hosts") {
  for (const bool working : {false, true}) {
    Rig rig;
    Node& first = add_labelled(rig);
    Node& second = add_labelled(rig);
    for (const Node& node : rig.nodes) {
      if (working) start(rig, pinned(named("base"), node));
    }
    CHECK(choice_for(rig) == 0);
    fit(rig, second, cheap, EnergyScope::host);
    CHECK(choice_for(rig) == 1);
    fit(rig, second, dear, EnergyScope::host);
    CHECK(choice_for(rig) == 0);
    fit(rig, first, {.idle{400}, .cpu{600}}, EnergyScope::host);
    CHECK(choice_for(rig) == 1);
  }
}

TEST_CASE("fits of the CPU count only when all open hosts have one, and never beside a whole host's") {
  Rig rig;
  Node& first = add_labelled(rig);
  Node& second = add_labelled(rig);
  fit(rig, second, {.idle{5}, .cpu{50}}, EnergyScope::cpu);
  CHECK(choice_for(rig) == 0);
  fit(rig, first, cheap, EnergyScope::host);
  CHECK(choice_for(rig) == 0);
  fit(rig, first, cheap, EnergyScope::cpu);
  CHECK(choice_for(rig) == 1);
  add_labelled(rig);
  CHECK(choice_for(rig) == 0);
}

TEST_CASE("under elastic, a cheap empty host draws no work from one that is on anyway") {
  Rig rig;
  rig.set("placement", "elastic");
  Node& empty = add_labelled(rig);
  Node& working = add_labelled(rig);
  fit(rig, empty, {.idle{1}, .cpu{1}}, EnergyScope::host);
  start(rig, pinned(named("base"), working));
  CHECK(choice_for(rig) == 1);
}

TEST_CASE("the cheaper host is woken first, by a restarted coordinator too") {
  Rig rig;
  Node& first = rig.add_switched_host();
  fit(rig, first, dear, EnergyScope::host);
  Node& second = rig.add_switched_host();
  fit(rig, second, cheap, EnergyScope::host);
  REQUIRE(rig.run_until([&] { return !first.powered && !second.powered; }, 6h));
  rig.run_for(1h);
  rig.kill_coordinator();
  rig.start_coordinator();
  CHECK(choice_for(rig) == 1);
  CHECK_FALSE(first.powered);
}

TEST_CASE("a refit writes nothing to the store") {
  Rig rig;
  Node& node = add_labelled(rig);
  rig.run_for(1min);
  fit(rig, node, cheap, EnergyScope::host);
  rig.run_for(10s);
  CHECK_FALSE(rig.disk.hosts.at(node.id).facts->fitted);
}

// A database on the second host, whose balance is the worse, and a client that runs on the first.
struct Talkers {
  explicit Talkers(Cores database_cores = 3_cores, std::string_view placement = "elastic") {
    rig.set("placement", placement);
    JobSpec spec = pinned(named("database", database_cores), second);
    spec.tasks[0].ports = {{.host = 8432, .container = 5432}};
    database = start(rig, spec);
    start(rig, pinned(named("base"), first));
    client = start(rig, named("client"));
    REQUIRE(client.host == first.id);
  }
  [[nodiscard]] Flow call(BitsPerSecond rate = busy_link, std::uint16_t port = 8432) const {
    return {.attempt = *client.attempt, .address = second.facts.address, .port = port, .rate = rate};
  }
  std::uint32_t next_client() {
    end(rig, client);
    return choice_for(rig, named("client"));
  }

  Rig rig;
  Node& first = add_labelled(rig);
  Node& second = add_labelled(rig);
  TaskRecord database;
  TaskRecord client;
};

TEST_CASE("a job's next run goes to the service that it called, until that is long ago") {
  Talkers talkers;
  Rig& rig = talkers.rig;
  report(rig, talkers.first, {talkers.call()});
  CHECK(choice_for(rig, named("stranger")) == 0);
  CHECK(talkers.next_client() == 1);
  rig.set("hosts.heartbeat", "10m");
  rig.run_for(TrafficGraph::half_life * 13);
  CHECK(rig.logic().cluster().traffic.empty());
  CHECK(choice_for(rig, named("client")) == 0);
}

TEST_CASE("the planner follows traffic too") {
  Talkers talkers(0.5_cores, "planner");
  report(talkers.rig, talkers.first, {talkers.call()});
  CHECK(talkers.next_client() == 1);
}

TEST_CASE("traffic never puts a task where it does not fit") {
  Talkers talkers(8_cores);
  report(talkers.rig, talkers.first, {talkers.call()});
  REQUIRE_FALSE(talkers.rig.logic().cluster().traffic.empty());
  CHECK(talkers.next_client() == 0);
}

TEST_CASE("a trickle, a port that no task publishes, and word of another host's task move nothing") {
  Talkers talkers;
  SUBCASE("trickle") { report(talkers.rig, talkers.first, {talkers.call({20'000})}); }
  SUBCASE("port") { report(talkers.rig, talkers.first, {talkers.call(busy_link, 22)}); }
  SUBCASE("hearsay") { report(talkers.rig, talkers.second, {talkers.call()}); }
  CHECK(talkers.next_client() == 0);
}

TEST_CASE("tasks that talked on one host are put together again, though they declare no link") {
  Talkers talkers;
  Rig& rig = talkers.rig;
  const TaskRecord cache = start(rig, pinned(named("cache"), talkers.first));
  report(rig, talkers.first,
         {{.attempt = *talkers.client.attempt, .peer = cache.attempt, .rate = busy_link}});
  end(rig, cache);
  start(rig, pinned(named("cache"), talkers.second));
  CHECK(talkers.next_client() == 1);
}

TEST_CASE("a unit that spans hosts is cut where the least was measured, whatever it declares") {
  for (const std::uint32_t talker : {0U, 1U}) {
    Rig rig;
    add_labelled(rig);
    add_labelled(rig);
    JobSpec spec = job_of({task(5_cores, 1000h), task(5_cores, 1000h), task(1_cores, 1000h)});
    for (std::uint32_t i = 0; i < 3; ++i) spec.tasks[i].name = "part" + std::to_string(i);
    spec.tasks[talker].ports = {{.host = 8000, .container = 80}};
    spec.links = {{0, 2, {10}}, {1, 2, {10}}};
    const auto run = [&] {
      const JobId id = start(rig, spec).id.job;
      rig.run_for(10s);
      return rig.stored(id);
    };
    const Job before = run();
    const TaskRecord& caller = before.tasks[2].record;
    const std::string address = rig.nodes[number(*before.tasks[talker].record.host)].facts.address;
    report(rig, rig.nodes[number(*caller.host)],
           {{.attempt = *caller.attempt, .address = address, .port = 8000, .rate = busy_link}});
    end(rig, caller);
    rig.run_for(10s);
    const Job after = run();
    CHECK(after.tasks[2].record.host == after.tasks[talker].record.host);
  }
}

TEST_CASE("the traffic graph is bounded, and keeps a role's fastest partners") {
  TrafficGraph graph;
  const Time now{24h};
  const auto count = static_cast<std::int64_t>(TrafficGraph::most_roles);
  for (std::int64_t other = count + 10; other > 0; --other)
    graph.observe({Role{0}}, {static_cast<Role>(other)}, {other}, false, now);
  CHECK(graph.size() == TrafficGraph::most_roles);
  const auto partners = graph.partners_of(Role{0}, now + TrafficGraph::half_life);
  REQUIRE(partners.size() == TrafficGraph::most_partners);
  CHECK(partners.front().rate.value == (count + 10) / 2);
}

}  // namespace
}  // namespace wattle::test
