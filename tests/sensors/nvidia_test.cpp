#include "agent/host/sensors/nvidia.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <thread>

#include "agent/host/accounting/meter.hpp"
#include "tests/sensors/captures.hpp"
#include "tests/sensors/powercap.hpp"

namespace wattle::test {
namespace {

using namespace agent;

struct Driver {
  TempDir root;

  Driver() {
    REQUIRE(::dlopen((build_dir() / "tests/sensors/libnvidia-ml.so.1").c_str(), RTLD_NOW) != nullptr);
    root.write("driver/nvidia/version", "NVRM version: 550\n");
  }
  ~Driver() { fault(""); }

  static void fault(const char* name) { ::setenv("FAKE_NVML_FAULT", name, 1); }
};

}  // namespace

TEST_CASE("a GPU is read by its energy counter, or else by its power") {
  const Driver driver;
  CHECK(must(find_nvidia_gpus(driver.root / "no-driver")).empty());
  const auto gpus = must(find_nvidia_gpus(driver.root.path()));
  REQUIRE(gpus.size() == 3);
  CHECK(gpus[1].id == "GPU-00000001-aaaa");
  CHECK(must(gpus[1].gauge({})).watts == Watts{40.5});
  CHECK(contains(failure_of(gpus[2].gauge({})), "does not report"));
  ::setenv("FAKE_NVML_BUSY", driver.root.write("busy/1", "").parent_path().c_str(), 1);
  CHECK((gpus[1].is_busy() && !gpus[0].is_busy()));

  CHECK(must(gpus[0].gauge({})).watts == Watts{250});
  std::this_thread::sleep_for(200ms);
  CHECK(must(gpus[0].gauge({})).watts.value == doctest::Approx(300).epsilon(0.1));
  Driver::fault("reloaded");
  CHECK(must(gpus[0].gauge({})).watts == Watts{250});
  Driver::fault("lost");
  CHECK(contains(failure_of(gpus[0].gauge({})), "off the bus"));
  CHECK(gpus[0].is_busy());
  Driver::fault("mismatch");
  CHECK(contains(failure_of(find_nvidia_gpus(driver.root.path())), "reboot"));
}

TEST_CASE("GPUs are counted apart, and are never the source") {
  const Driver driver;
  const KernelRoots roots{driver.root / "sys", driver.root.path()};
  CHECK(Sensors::open(meter_config("gpus = false"), roots, Sensors::Preference::widest).gpus().empty());
  Sensors sensors = Sensors::open({}, roots, Sensors::Preference::widest);
  CHECK(sensors.source() == EnergySource::model);
  REQUIRE(sensors.gpus().size() == 2);
  CHECK(sensors.passed_over().at(0).what == "Model 2 is not metered");

  Moment now = Moment::now();
  CHECK(!sensors.read(now).gpus);
  now.time += 2s;
  const auto readings = sensors.read(now);
  CHECK(!readings.source);
  CHECK(sensors.gpus()[1].energy.value == doctest::Approx(81));
  CHECK(sensors.gpus()[0].energy >= Joules{499});
  CHECK(readings.gpus == sensors.gpus()[0].energy + sensors.gpus()[1].energy);
}

TEST_CASE(
    "under a meter of the whole host, a task's GPU is the task's above idle, and the parts still add up") {
  const Driver driver;
  const KernelRoots roots{driver.root / "sys", driver.root.path()};
  Meter meter({4_cores, 4_cores, {}},
              Sensors::open(meter_config("command = ['echo', '900']"), roots, Sensors::Preference::widest));
  const std::string held = "GPU-00000001-aaaa";
  Bill bill;
  const auto run_until = [&](Watts drawn) {
    for (int turn = 0; turn < 50; ++turn) {
      const Moment from = Moment::now();
      meter.sample({}, from);
      std::this_thread::sleep_for(600ms);
      const Moment to = Moment::now();
      bill = meter.sample({.span = to.time - from.time, .held_gpus = {held}}, to);
      if (bill.energy && bill.held_gpus[held].drawn / (to.time - from.time) > drawn * 0.999)
        return to.time - from.time;
    }
    return Duration{};
  };
  REQUIRE(run_until(Watts{40.5}) > 0s);
  CHECK(bill.held_gpus[held].in_total.value == doctest::Approx(0));
  Driver::fault("working");
  const Duration span = run_until(Watts{140.5});
  CHECK((bill.held_gpus[held].in_total / span).value == doctest::Approx(100));
  CHECK(bill.energy->containers == bill.held_gpus[held].in_total);
  CHECK((bill.energy->total() / span).value == doctest::Approx(900));
}

}  // namespace wattle::test
