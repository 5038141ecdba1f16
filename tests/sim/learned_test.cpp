// The policies odts, evolved, gnn and unreal, their baseline mad, and overcommit.

#include "coordinator/logic/learning/signature_book.hpp"
#include "coordinator/logic/migration/mad.hpp"
#include "core/text.hpp"
#include "tests/sim/cluster.hpp"

namespace wattle::test {
namespace {

using doctest::Approx;
using Hosts = std::vector<int>;

/// Where each task first started.
Hosts first_hosts(const PaperCluster& cluster) {
  Hosts hosts(cluster.next_id, -1);
  for (const std::string_view line : split(cluster.schedule, '\n')) {
    const auto fields = split(line, ',');
    if (fields.size() < 4 || fields[3] != "start") continue;
    int& host = hosts.at(std::stoul(std::string(fields[2])));
    if (host < 0) host = std::stoi(std::string(fields[1]));
  }
  return hosts;
}

PaperCluster always_on(std::size_t hosts, std::string placement) {
  PaperCluster cluster(hosts);
  cluster.workload.begins_warm = true;
  cluster.settings.idle = "stay-on";
  cluster.settings.placement = std::move(placement);
  return cluster;
}

TEST_CASE("overcommit promises more cores than a host has, up to the limit on SLAV, and never more memory") {
  PaperCluster cluster = always_on(2, "first-fit");
  cluster.settings.overcommit_percent = 20;
  for (const Cores cores : {6_cores, 6.5_cores, 0.5_cores}) cluster.add(1min, {rigid(cores, 1h)});
  const sim::RunResult run = cluster.run();
  CHECK(first_hosts(cluster) == Hosts{0, 0, 1});
  // The two take a quarter longer, in which they ask for 12.5 cores and get 10.
  CHECK(run.slav == Approx(2.5 * 1.25 / (12.5 * 1.25 + 0.5)).epsilon(1e-3));

  cluster.workload.jobs[1].tasks[0].memory = 9728_MiB;
  CHECK(cluster.run().slav == 0);
  CHECK(first_hosts(cluster) == Hosts{0, 1, 0});
}

TEST_CASE("the planner overcommits nothing") {
  PaperCluster cluster = always_on(2, "planner");
  cluster.settings.overcommit_percent = 50;
  for (int job = 0; job < 2; ++job) cluster.add(1min, {rigid(6_cores, 1h)});
  CHECK(cluster.run().slav == 0);
}

TEST_CASE("evolved follows the operator's formula, among the working hosts with room") {
  PaperCluster cluster = always_on(3, "evolved");
  for (const Cores cores : {6_cores, 7_cores, 2_cores}) cluster.add(1min, {rigid(cores, 1h)});
  for (const auto& [formula, hosts] :
       {std::pair("-free_cpu", Hosts{0, 1, 1}), {"free_cpu", Hosts{0, 1, 0}}}) {
    must(cluster.models.load("evolved", formula));
    cluster.run();
    CHECK_MESSAGE(first_hosts(cluster) == hosts, formula);
  }
}

TEST_CASE("gnn packs a program that it has never seen, and then takes the host where it costs least") {
  for (const char* policy : {"gnn", "gnn-aware", "gnn-packing"}) {
    PaperCluster cluster = always_on(2, policy);
    cluster.fleet.types.push_back(cluster.fleet.types[0]);
    cluster.fleet.types[0].power.curve.cpu = Watts{400};
    cluster.fleet.hosts[1].type = 1;
    cluster.add(1min, {rigid(4_cores, 10min)});
    cluster.add(1h, {rigid(4_cores, 10min)});
    cluster.run();
    CHECK_MESSAGE(first_hosts(cluster) == (Hosts{0, 1}), policy);
  }
}

TEST_CASE("a signature keeps the course of a long run in few frames") {
  coordinator::Signature signature;
  for (Duration age = 5s; age <= 8h; age += 5s) signature.extend({.cores = age <= 2h ? 1.0F : 0.25F}, age);
  CHECK(signature.length() == 8h);
  CHECK(signature.at(0.1).cores == Approx(1));
  CHECK(signature.at(0.5).cores == Approx(0.25));
  CHECK(signature.at(1).cores == Approx(0.25));
}

TEST_CASE("unreal places a group whole or not at all, within the bandwidth of the links") {
  PaperCluster cluster = always_on(2, "unreal");
  sim::WorkloadJob& job = cluster.add(1min, {rigid(6_cores, 1h), rigid(6_cores, 1h)});
  job.links = {{0, 1, BitsPerSecond{50}}};
  job.on_full = OnFull::reject;
  cluster.settings.links = {{"host-0", "host-1", BitsPerSecond{50}, 1ms}};
  CHECK(cluster.run().rejected == 0);
  CHECK(first_hosts(cluster)[0] + first_hosts(cluster)[1] == 1);

  cluster.settings.links[0].bandwidth = BitsPerSecond{49};
  CHECK(cluster.run().rejected == 2);
  CHECK(first_hosts(cluster) == Hosts{-1, -1});
}

TEST_CASE("the shipped unreal keeps containers that talk on one host") {
  PaperCluster cluster = always_on(4, "unreal");
  cluster.add(1min, {rigid(1_cores, 1h), rigid(1_cores, 1h), rigid(1_cores, 1h)}).links = {
      {0, 1, BitsPerSecond{10}}, {1, 2, BitsPerSecond{10}}};
  cluster.run();
  CHECK(first_hosts(cluster) == Hosts(3, first_hosts(cluster)[0]));
}

TEST_CASE("links read back as they are written, and a faulty list is refused") {
  const std::string text = "rack1 rack2 1Gbit/s 2ms, ash birch 100Mbit/s 5ms";
  CHECK(links_text(must(coordinator::parse_links(text))) == text);
  CHECK(must(coordinator::parse_links("none")).empty());
  for (const char* bad : {"ash birch", "ash birch fast 2ms", "ash birch 1Gbit/s soon"})
    CHECK_FALSE_MESSAGE(coordinator::parse_links(bad).has_value(), bad);
}

TEST_CASE("the shipped odts wakes no host while one that is on has room") {
  PaperCluster cluster(8);
  cluster.settings.placement = "odts";
  cluster.settings.learns = false;
  for (int job = 0; job < 38; ++job) cluster.add(job * 2min, {rigid(0.5_cores, 10h, 256_MiB)});
  CHECK(cluster.run().power_ons == 2);
}

TEST_CASE("odts hands its learner a reward for each decision, and decides by the weights that come back") {
  PaperCluster cluster(4);
  cluster.settings.placement = cluster.settings.migration = "odts";
  for (int job = 0; job < 3000; ++job)
    cluster.add(job * 1min, {rigid(1_cores, (1 + job % 7) * 4min)}).movable = true;
  const sim::RunResult unchanged = cluster.run();

  models::OdtsLessons first;
  cluster.learn = [&](const models::OdtsLessons& lessons) {
    if (first.size() == 0) first = lessons;
    models::Tensors contrary = cluster.models.odts()->assignment.tensors();
    for (float& weight : contrary["value.weight"].values) weight = -weight;
    return std::make_shared<const models::Odts>(
        models::Odts{models::OdtsNetwork(contrary), cluster.models.odts()->migration});
  };
  CHECK(cluster.run().power_ons > 2 * unchanged.power_ons);
  REQUIRE(first.assignment.size() > 900);
  // The first arrival wakes a host, which draws its idle 100 W and 8.4 + 2 W for the task.
  CHECK(first.assignment[0].chosen.wakes == 1);
  CHECK(first.assignment[0].reward == Approx(-1.104));
  REQUIRE(!first.migration.empty());
  CHECK(first.migration[0].reward < 0);
}

TEST_CASE("mad's threshold falls with the spread of a host's load") {
  CHECK(coordinator::mad_threshold({0.1, 0.9}) == 1);
  CHECK(coordinator::mad_threshold(std::vector(12, 0.5)) == 1);
  CHECK(coordinator::mad_threshold({0.2, 0.3, 0.4, 0.4, 0.4, 0.5, 0.5, 0.5, 0.6, 0.6, 0.6, 0.7, 0.8}) ==
        Approx(0.75));
}

TEST_CASE("mad empties the least loaded host") {
  PaperCluster cluster(2);
  cluster.settings.migration = "mad";
  cluster.add(0s, {rigid(7_cores, 20min)});
  cluster.add(0s, {rigid(3_cores, 5h)}).movable = true;
  cluster.add(0s, {rigid(2_cores, 5h)}).movable = true;
  const sim::RunResult run = cluster.run();
  CHECK(run.moves >= 1);
  cluster.settings.migration = "none";
  CHECK(run.energy.total() / cluster.run().energy.total() < 0.75);
}

}  // namespace
}  // namespace wattle::test
