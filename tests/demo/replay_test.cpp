#include "demo/replay.hpp"

#include <fmt/core.h>

#include "platform/config/job_file.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace demo;

TEST_CASE("the earliest jobs of a log are shrunk to fit the demo, wherever their rows are") {
  std::string log;
  for (int job = 99; job >= 0; --job)
    log += fmt::format("{},9000000,{},1,{},Terminated,9600,1\n", 1000 * job + 500, job, 1 + job * job * job);
  log += "0,5,70,2,1,Terminated,50,0.001\n";
  const TempDir dir;
  const Replay replay = must(plan_replay(dir.write("log", log)));

  REQUIRE(replay.arrivals.size() == most_jobs);
  CHECK(replay.arrivals[0].job.name == "job-70");
  CHECK(replay.arrivals[0].job.tasks[0].cores == most_request);
  CHECK(replay.arrivals[1].job.name == "job-0");
  CHECK(replay.arrivals.back().after == longest_arrivals);
  double burned = 0;
  for (const Arrival& arrival : replay.arrivals) {
    CHECK(must(platform::parse_job(platform::to_toml(arrival.job), "job")) == arrival.job);
    burned += std::stod(arrival.job.tasks[0].command[1]);
  }
  CHECK(burned == doctest::Approx(most_work.value).epsilon(0.01));
}

TEST_CASE("a lone job of no length still runs, and a log without a usable row says why") {
  const TempDir dir;
  const Replay replay = must(plan_replay(dir.write("log", "5,5,1,1,1,Terminated,50,\n")));
  CHECK(replay.arrivals.at(0).job.tasks[0].runtime == 2s);
  CHECK(contains(plan_replay(dir.write("log", "5,5,1,1,1,Waiting,,\n")).error().cause,
                 "did not run to its end"));
}

}  // namespace wattle::test
