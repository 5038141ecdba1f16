#include "coordinator/daemon/log_store.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::coordinator {
namespace {

TEST_CASE("a stray entry among the logs neither keeps the coordinator from starting nor passes for a log") {
  const test::TempDir folder;
  folder.write("v1/7/stray", "");
  const LogStore logs = test::must(LogStore::open(folder.path(), 1_MiB));
  CHECK(test::must(logs.read(AttemptId{7}, 0)).bytes.empty());
}

}  // namespace
}  // namespace wattle::coordinator
