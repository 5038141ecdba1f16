#include "agent/host/counts.hpp"

#include "agent/host/cgroups/quota.hpp"
#include "agent/host/machine.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::agent {
namespace {

TEST_CASE("a count that no kernel could mean is missing, and sums stop at the highest") {
  const test::TempDir root;
  for (const std::string total : {"-9223372036854775808", "9223372036854775807"}) {
    root.write("meminfo", "MemTotal: " + total + " kB\nMemAvailable: 1 kB\n");
    CHECK(!machine_memory_in_use(root.path()));
  }
  for (const std::string card : {"class/net/a/", "class/net/b/"}) {
    root.write(card + "device", "");
    root.write(card + "statistics/rx_bytes", "9223372036854775800\n");
  }
  CHECK(machine_traffic(root.path()) == Bytes{highest_count});
  CHECK(!parse_quota("9223372036854775807 100000"));
}

}  // namespace
}  // namespace wattle::agent
