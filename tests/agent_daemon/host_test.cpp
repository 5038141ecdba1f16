#include "agent/daemon/host.hpp"

#include "agent/store/state_store.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace agent;

TEST_CASE("the hardware's id is the firmware's, or a real card's address if that is a placeholder") {
  const TempDir sys;
  for (const char* card : {"eth0", "eth1"})
    sys.write(std::string("class/net/") + card + "/device/vendor", "");
  sys.write("class/net/eth0/address", "02:00:00:00:00:01\n");
  sys.write("class/net/eth0/addr_assign_type", "1\n");
  sys.write("class/net/eth1/address", "3c:ec:ef:00:00:02\n");
  sys.write("class/net/eth1/addr_assign_type", "0\n");
  for (const char* placeholder :
       {"03000200-0400-0500-0006-000700080009", "FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF"}) {
    sys.write("class/dmi/id/product_uuid", placeholder);
    CHECK(hardware_id(sys.path()) == "3c:ec:ef:00:00:02");
  }
  sys.write("class/dmi/id/product_uuid", "4C4C4544-0042-3510-8052-B4C04F384D32\n");
  CHECK(hardware_id(sys.path()) == "4c4c4544-0042-3510-8052-b4c04f384d32");
}

TEST_CASE("a host keeps a reserve, and a confined one is only its share") {
  const TempDir root;
  root.write("meminfo", "MemTotal:       16777216 kB\n");
  root.write("stat", "cpu  100 20 30 9000 700 4 6 50 0 0\n");
  const KernelRoots roots{root.path(), root.path()};
  const Host whole = must(describe_host({}, roots));
  CHECK(whole.facts.capacity.memory == 15_GiB);
  CHECK(!whole.facts.kernel_boot.empty());
  CHECK(machine_cpu_time(root.path()) == CoreSeconds{1.6});

  const Host share =
      must(describe_host({.host = {.cores = 2_cores, .memory = 1_GiB, .cgroup_parent = "/a"}}, roots));
  CHECK(share.size.cores == 2_cores);
  CHECK(share.facts.capacity.memory == 1_GiB);
  CHECK(share.facts.kernel_boot.empty());
  CHECK(share.facts.hardware_id != whole.facts.hardware_id);
  CHECK(!describe_host({.host = {.reserve_memory = 16_GiB}}, roots));
}

TEST_CASE("records survive a restart, and the boot rises even if the clock is set back") {
  const TempDir folder;
  const auto record = [](std::uint64_t id, std::optional<Ending> cause) {
    const auto spec = std::make_shared<const TaskSpec>(TaskSpec{.name = "t", .image = "x"});
    return AttemptRecord{
        {.attempt = AttemptId{id}, .job_name = "j", .spec = spec},
        {.attempt = AttemptId{id}, .phase = AttemptPhase::running, .consumed = {{3}, Joules{7}}},
        "boot",
        cause};
  };
  const Save first{.put = {record(1, {}), record(2, {}), record(3, Ending::timed_out)}};
  std::optional<StoredState> state = must(open_state(folder.path(), Time{100s}));
  const std::string owner = state->owner;
  CHECK(state->boot == 100'000'000);
  must(store(state->database, first));
  must(store(state->database, {.erase = {AttemptId{2}}}));
  state.reset();

  state = must(open_state(folder.path(), Time{5s}));
  CHECK(state->boot == 100'000'001);
  CHECK(state->owner == owner);
  REQUIRE(state->attempts.size() == 2);
  CHECK(state->attempts[0].status == first.put[0].status);
  CHECK(*state->attempts[0].assignment.spec == *first.put[0].assignment.spec);
  CHECK(!state->attempts[0].stop_cause);
  CHECK(state->attempts[1].stop_cause == Ending::timed_out);
}

}  // namespace wattle::test
