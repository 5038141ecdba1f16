#include <unistd.h>

#include <array>
#include <csignal>

#include "platform/clock.hpp"
#include "platform/poll.hpp"
#include "platform/signals.hpp"
#include "platform/workers.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace platform;

TEST_CASE("the clock tells Unix time") {
  CHECK(std::chrono::abs(now() - std::chrono::system_clock::now()) < 1h);
}

TEST_CASE("poll tells reading from writing, and a hang-up is readable") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const Fd reader(ends[0]);
  Fd writer(ends[1]);
  std::array watches{Watch{.fd = reader.get()}, Watch{.fd = writer.get(), .read = false, .write = true},
                     Watch{}};
  poll(watches, never);
  CHECK_FALSE(watches[0].readable);
  CHECK(watches[1].writable);
  CHECK_FALSE(watches[2].readable);

  const Time until = now() + 20'500us;
  poll(std::span(watches).first(1), until);
  CHECK(now() >= until);

  writer.close();
  poll(std::span(watches).first(1), never);
  CHECK(watches[0].readable);
}

TEST_CASE("work runs on another thread, and its result comes back in order on this one") {
  Mailbox mailbox;
  Workers workers(1, mailbox);
  const auto here = std::this_thread::get_id();
  std::vector<int> results;
  for (int turn = 0; turn < 3; ++turn)
    workers.run([=] { return std::this_thread::get_id() != here ? turn : -1; },
                [&](int result) { results.push_back(std::this_thread::get_id() == here ? result : -1); });
  std::array watch{Watch{.fd = mailbox.fd()}};
  while (results.size() < 3) {
    poll(watch, never);
    mailbox.deliver();
  }
  CHECK(results == std::vector{0, 1, 2});
  poll(watch, now());
  CHECK_FALSE(watch[0].readable);
}

TEST_CASE("a caught signal waits to be taken") {
  const Signals signals = must(Signals::catching({SIGUSR1}));
  CHECK_FALSE(signals.take());
  raise(SIGUSR1);
  CHECK(signals.take() == SIGUSR1);
  CHECK_FALSE(signals.take());
}

}  // namespace wattle::test
