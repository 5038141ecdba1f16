#include "agent/daemon/power/readiness.hpp"

#include <atomic>
#include <future>

#include "platform/clock.hpp"
#include "platform/poll.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using namespace agent;

std::string first_trouble(const platform::AgentConfig::Readiness& config) {
  for (const ReadinessCheck& check : readiness_checks(config))
    if (const auto passed = check.run(); !passed) return describe(passed.error());
  return {};
}

void deliver_one(platform::Mailbox& mailbox) {
  platform::Watch watch{.fd = mailbox.fd()};
  while (!watch.readable) platform::poll({&watch, 1}, never);
  mailbox.deliver();
}

}  // namespace

TEST_CASE("a mount must be mounted, a device exist and the command succeed") {
  const TempDir folder;
  std::filesystem::create_directory(folder / "data");
  CHECK(first_trouble({.mounts = {"/", "/proc/"}, .devices = {"/dev/null"}, .command = {"true"}}).empty());
  CHECK(first_trouble({.mounts = {folder / "data"}}).ends_with("data is not mounted"));
  CHECK(contains(first_trouble({.mounts = {folder / "absent"}}), "absent is not mounted: No such"));
  CHECK(first_trouble({.devices = {"/dev/absent0"}}).starts_with("the device /dev/absent0 is missing"));
  CHECK(first_trouble({.command = {"sh", "-c", "echo no licence; false"}}) ==
        "the readiness command fails: no licence");
  CHECK(first_trouble({.command = {"sleep", "10"}, .timeout = 100ms}).ends_with("within 100ms"));
}

TEST_CASE("without checks a host is ready, and nothing is ever due") {
  const Readiness readiness(readiness_checks({}), 30s, 10s, nullptr);
  CHECK(readiness.trouble().empty());
  CHECK(readiness.next_wakeup() == never);
}

TEST_CASE("a check that hangs closes the host, is not started again, and opens it when it answers") {
  const auto mailbox = std::make_shared<platform::Mailbox>();
  std::promise<void> server;
  std::atomic<int> runs = 0;
  const auto check = [&runs, answers = server.get_future().share()]() -> Result<> {
    if (++runs == 2) answers.wait();
    return {};
  };
  Readiness readiness({{"the mount /srv", check}}, 30s, 10s, mailbox);
  const Time start = platform::now();
  readiness.advance(start);
  CHECK(!readiness.trouble().empty());
  deliver_one(*mailbox);
  CHECK(readiness.trouble().empty());

  readiness.advance(readiness.next_wakeup());
  CHECK(readiness.trouble().empty());
  for (Duration later = 1h; later < 10h; later += 1h) readiness.advance(start + later);
  CHECK(readiness.trouble() == "the mount /srv does not answer within 10s");
  server.set_value();
  deliver_one(*mailbox);
  CHECK(readiness.trouble().empty());
  CHECK(runs.load() == 2);
}

}  // namespace wattle::test
