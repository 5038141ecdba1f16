#include "platform/process.hpp"

#include <fcntl.h>

#include <csignal>
#include <thread>

#include "platform/fd.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace platform;

TEST_CASE("a child's code and streams come back apart") {
  const Exit exit =
      must(run({.argv = {"sh", "-c", "echo $WORD; echo oops >&2; exit 3"}, .env = {{"WORD", "hi"}}}));
  CHECK(exit.code == 3);
  CHECK(exit.out == "hi\n");
  CHECK(exit.err == "oops\n");
  CHECK_FALSE(exit.succeeded());
}

TEST_CASE("no shell reads the arguments") {
  CHECK(must(run({.argv = {"echo", "$(id); *"}})).out == "$(id); *\n");
}

TEST_CASE("a missing program is an error with a cure") {
  CHECK(contains(run({.argv = {"wattle-no-such-program"}}).error().cure, "install"));
  CHECK_FALSE(run({}));
}

TEST_CASE("a child is killed at its deadline, even one that floods its output") {
  const Exit exit = must(run({.argv = {"yes"}, .deadline = 200ms, .most_output = Bytes{10}}));
  CHECK(exit.timed_out);
  CHECK(exit.code == 128 + SIGKILL);
  CHECK(exit.out.size() <= 10);
}

TEST_CASE("output is whole up to its bound, and the child never stalls on the rest") {
  const std::vector<std::string> flood{"head", "-c", "1000000", "/dev/zero"};
  CHECK(must(run({.argv = flood, .most_output = 1_MiB})).out.size() == 1'000'000);
  const Exit bounded = must(run({.argv = flood, .most_output = 1_KiB}));
  CHECK(bounded.succeeded());
  CHECK(bounded.out.size() == 1024);
}

TEST_CASE("a grandchild that keeps the pipes does not hold the call") {
  const Exit exit = must(run({.argv = {"sh", "-c", "sleep 600 & echo $!"}}));
  CHECK(exit.succeeded());
  CHECK(kill(std::stoi(exit.out), SIGKILL) == 0);
}

TEST_CASE("a child inherits no descriptor, input or blocked signal") {
  const Fd inheritable(fcntl(STDERR_FILENO, F_DUPFD, 100));
  CHECK(must(run({.argv = {"test", "-e", "/proc/self/fd/" + std::to_string(inheritable.get())}})).code == 1);
  CHECK(must(run({.argv = {"readlink", "/proc/self/fd/0"}})).out == "/dev/null\n");
  Result<Exit> status;
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    status = run({.argv = {"grep", "SigBlk", "/proc/self/status"}});
  }).join();
  CHECK(must(status).out == "SigBlk:\t0000000000000000\n");
}

}  // namespace wattle::test
