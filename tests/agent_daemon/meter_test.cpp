#include "agent/daemon/meter/meter.hpp"

#include <sys/fsuid.h>
#include <unistd.h>

#include <random>

#include "agent/daemon/metrics.hpp"
#include "platform/files.hpp"
#include "tests/agent_daemon/powercap.hpp"
#include "tests/agent_daemon/stderr_capture.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using doctest::Approx;

constexpr std::int64_t joule = 1'000'000;
constexpr PowerCurve curve{.idle = {100}, .cpu = {80}, .cpu_squared = {40}, .memory = {20}, .network = {10}};

}  // namespace

TEST_CASE("a counter that wraps still counts up") {
  const Powercap tree;
  tree.add("intel-rapl:0", "package-0", 262'142'328'850);
  Rapl rapl = tree.rapl();
  CHECK(!rapl.read(at(0s)));
  tree.set("intel-rapl:0", 2'999'000'000);
  const auto reading = rapl.read(at(30s));
  REQUIRE(reading);
  CHECK(reading->energy == Joules{3000});
  CHECK(reading->energy / reading->span == Watts{100});
  CHECK(rapl.counted().at({"package-0", "package"}) == Joules{3000});
}

TEST_CASE("overlapping zones count once, DRAM is added, and psys stands apart") {
  const Powercap tree;
  const struct {
    const char* id;
    const char* name;
    std::int64_t joules;
  } zones[] = {{"intel-rapl:0", "psys", 900},   {"intel-rapl:1", "package-0", 600},
               {"intel-rapl:1:0", "core", 450}, {"intel-rapl:1:1", "uncore", 30},
               {"intel-rapl:1:2", "dram", 0},   {"intel-rapl-mmio:0", "package-0", 600}};
  for (const auto& zone : zones) tree.add(zone.id, zone.name, 0);
  Rapl rapl = tree.rapl();
  rapl.read(at(0s));
  for (const auto& zone : zones) tree.set(zone.id, zone.joules * joule);
  CHECK(rapl.read(at(30s)).value().energy / 30s == Watts{20});
  CHECK(rapl.platform().at({"psys", "package"}) / 30s == Watts{30});
  tree.set("intel-rapl:1:2", 90 * joule);
  CHECK(rapl.read(at(60s)).value().energy == Joules{90});
}

TEST_CASE("which of several like zones count") {
  const struct {
    const char* vendor;
    const char* kind;
    double joules;
  } rows[] = {{"GenuineIntel", "intel-rapl", 30},
              {"GenuineIntel", "intel-rapl-mmio", 30},
              {"AuthenticAMD", "intel-rapl", 20}};
  for (const auto& row : rows) {
    const Powercap tree;
    tree.root.write("proc/cpuinfo", std::string("vendor_id\t: ") + row.vendor + "\n");
    const std::string kind = row.kind;
    tree.add(kind + ":0", "package-1-die-0", 0);
    tree.add(kind + ":1", "package-1-die-3", 0);
    tree.add(kind + ":2", "package-12", 0);
    Rapl rapl = tree.rapl();
    rapl.read(at(0s));
    for (const char* zone : {":0", ":1", ":2"}) tree.set(kind + zone, 10 * joule);
    CHECK_MESSAGE(rapl.read(at(1s)).value().energy == Joules{row.joules}, row.vendor, " ", kind);
  }
}

TEST_CASE("an interval that cannot be trusted is a gap, and the next one counts") {
  const struct {
    const char* why;
    Moment moment;
    std::int64_t counter;
  } rows[] = {{"long enough for a whole lap", at(10min), 5'100 * joule},
              {"a suspend", at(20s, 15s), 5'100 * joule},
              {"a reset", at(1s), 3 * joule},
              {"impossible power", at(1s), 50'000 * joule}};
  for (const auto& row : rows) {
    CAPTURE(row.why);
    const Powercap tree;
    tree.add("intel-rapl:0", "package-0", 5'000 * joule);
    Rapl rapl = tree.rapl();
    rapl.read(at(0s));
    tree.set("intel-rapl:0", row.counter);
    CHECK(!rapl.read(row.moment));
    CHECK(rapl.gaps() == 1);
    tree.set("intel-rapl:0", row.counter + 70 * joule);
    CHECK(rapl.read({row.moment.time + 1s, row.moment.asleep}).value().energy == Joules{70});
    CHECK(rapl.counted().begin()->second == Joules{70});
  }
}

TEST_CASE("one unreadable package leaves the whole reading missing") {
  const Powercap tree;
  tree.add("intel-rapl:0", "package-0", 0);
  tree.add("intel-rapl:1", "package-1", 0);
  Rapl rapl = tree.rapl();
  rapl.read(at(0s));
  tree.set("intel-rapl:0", 10 * joule);
  tree.root.write(Powercap::folder("intel-rapl:1") + "/energy_uj", "");
  CHECK(!rapl.read(at(1s)));
  tree.set("intel-rapl:1", 20 * joule);
  const auto reading = rapl.read(at(2s));
  CHECK(reading.value().energy == Joules{30});
  CHECK(reading.value().span == 2s);
}

TEST_CASE("a counter that only root may read is reported once, and its energy is absent") {
  const Powercap tree;
  tree.add("intel-rapl:0", "package-0");
  const auto file = tree.root / "sys/class/powercap/intel-rapl:0/energy_uj";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(tree.root.path()))
    std::filesystem::permissions(entry, std::filesystem::perms{0755});
  std::filesystem::permissions(tree.root.path(), std::filesystem::perms{0755});
  std::filesystem::permissions(file, std::filesystem::perms::none);

  Meter meter({4_cores, 4_cores, curve}, tree.rapl());
  StderrCapture log;
  const uid_t nobody = 65534;
  ::setfsuid(nobody);  // Root reads anything. For anyone else this does nothing.
  for (int slot = 0; slot < 100; ++slot) CHECK(!meter.sample({.span = 30s, .host = {3}}, at(slot * 30s)));
  ::setfsuid(::geteuid());

  const std::string said = log.text();
  CHECK(std::count(said.begin(), said.end(), '\n') == 1);
  CHECK_MESSAGE((contains(said, file.string()) && contains(said, "as root")), said);
  CHECK(!meter.is_up());
  CHECK(!meter.energy());
  const std::string page = metrics_page({.source = meter.source(), .scope = meter.scope()});
  CHECK(contains(page, "wattle_meter_up{source=\"rapl\",scope=\"cpu\"} 0"));
  CHECK(!contains(page, "joules"));

  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  meter.sample({.span = 1s}, at(3000s));
  CHECK(meter.sample({.span = 1s}, at(3001s)));
}

TEST_CASE("the model follows its curve, and gives containers their share of the CPU's part") {
  Meter meter({4_cores, 4_cores, curve}, std::nullopt);
  const auto price = meter.sample(
      {.span = 2s, .containers = {3}, .host = {4}, .memory_share = 0.5, .network_share = 0.1}, at(2s));
  const HostEnergy energy = meter.energy().value();
  CHECK(energy.source == EnergySource::model);
  CHECK(energy.total().value == Approx((curve.at(0.5, 0.5, 0.1) * 2s).value));
  CHECK(energy.idle == Joules{200});
  CHECK(energy.containers.value == Approx(75));
  CHECK(price.value().value == Approx(25));
}

TEST_CASE("a host's counter that lags its containers' adds no energy") {
  Meter meter({4_cores, 4_cores, {.cpu = {4}}}, std::nullopt);
  meter.sample({.span = 1s, .containers = {1}, .host = {0.5}}, at(1s));
  meter.sample({.span = 1s, .containers = {1}, .host = {1.5}}, at(2s));
  CHECK(meter.energy().value().containers.value == Approx(2));
  CHECK(meter.energy().value().system.value == Approx(0));
}

TEST_CASE("the parts of measured energy add up to what RAPL counted, and none ever falls") {
  const Powercap tree;
  tree.add("intel-rapl:0", "package-0", 0);
  Meter meter({8_cores, 8_cores, curve}, tree.rapl());
  meter.sample({}, at(0s));
  std::mt19937 random(1);  // NOLINT: seeded on purpose.
  std::uniform_real_distribution<double> unit;
  std::int64_t counter = 0;
  HostEnergy last;
  for (int second = 1; second <= 500; ++second) {
    counter += static_cast<std::int64_t>(unit(random) * 300 * joule);
    tree.set("intel-rapl:0", counter);
    const double load = second % 7 == 0 ? 0 : 9;
    meter.sample({.span = 1s, .containers = {unit(random) * load}, .host = {unit(random) * load}},
                 at(second * 1s));
    const HostEnergy energy = meter.energy().value();
    REQUIRE(
        (energy.containers >= last.containers && energy.system >= last.system && energy.idle >= last.idle));
    last = energy;
  }
  CHECK(last.total().value == Approx(static_cast<double>(counter) / joule).epsilon(1e-12));
  CHECK(last.metered == 500s);
}

TEST_CASE("RAPL's idle power is learned while the machine is quiet, and a confined agent books its share") {
  const Powercap tree;
  tree.add("intel-rapl:0", "package-0", 0);
  Meter whole({8_cores, 8_cores, curve}, tree.rapl());
  Meter quarter({2_cores, 8_cores, curve}, tree.rapl());
  const auto second = [&](Duration time, std::int64_t joules, double mine, double all) {
    tree.set("intel-rapl:0", joules * joule);
    whole.sample({.span = 1s, .containers = {all}, .host = {all}, .machine = {all}}, at(time));
    quarter.sample({.span = 1s, .containers = {mine}, .host = {mine}, .machine = {all}}, at(time));
  };
  second(0s, 0, 0, 0);
  second(1s, 40, 0, 0);
  second(2s, 140, 1, 3);
  CHECK(whole.energy().value().containers.value == Approx(60));
  CHECK(whole.energy().value().idle.value == Approx(80));
  CHECK(quarter.energy().value().containers.value == Approx(20));
  CHECK(quarter.energy().value().idle.value == Approx(20));
}

}  // namespace wattle::test
