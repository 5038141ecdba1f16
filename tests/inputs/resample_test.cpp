#include "sim/inputs/resample.hpp"

#include "core/random.hpp"
#include "tests/inputs/read.hpp"

namespace wattle::test {
namespace {

using doctest::Approx;

/// Two hours of runs whose lengths have a Pareto tail from a minute on. The log's end cuts the long ones off.
sim::Log censored_log(double exponent) {
  Random random{1};
  sim::Log log;
  for (Time arrival; arrival < Time{2h}; arrival += 500ms) {
    const double seconds = 60 * std::pow(1 - random.uniform(), -1 / exponent);
    const double left = to_seconds(Time{2h} - arrival);
    log.add({.arrival = arrival,
             .tasks = {{.cores = 1_cores, .runtime = from_seconds(std::min(seconds, left))}},
             .cut_short = seconds > left});
  }
  return log;
}

TEST_CASE("a draw restores the long runs that a short log has cut off") {
  const sim::Log drawn = must(sim::resampled(censored_log(0.8), 10 * 24h, 100'000, 1));
  CHECK(static_cast<double>(drawn.jobs.size()) == Approx(100'000).epsilon(0.02));
  double early = 0;
  double lasting = 0;
  for (const sim::LoggedJob& job : drawn.jobs) {
    REQUIRE(job.arrival + job.tasks[0].runtime <= Time{10 * 24h});
    if (job.arrival > Time{9 * 24h}) continue;
    ++early;
    lasting += job.tasks[0].runtime > 10h ? 1 : 0;
  }
  CHECK(lasting / early / std::pow(600, -0.8) == Approx(1).epsilon(0.15));
}

TEST_CASE("a draw replaces what its log assumed of the runs that it cut off") {
  sim::Log log = censored_log(0.8);
  log.assume("They end with the log.", sim::Topic::cut_short_runs);
  log.assume("A CPU is a core.");
  const sim::Log drawn = must(sim::resampled(log, 1h, std::nullopt, 1));
  REQUIRE(drawn.assumptions.size() == 3);
  CHECK(drawn.assumptions[0].sentence == "A CPU is a core.");
  CHECK(contains(drawn.assumptions[2].sentence, "Pareto tail"));
}

TEST_CASE("a draw follows its seed, and one that is too large or has no log is refused") {
  std::string table = "arrival,runtime\n";
  for (int job = 0; job < 100; ++job)
    table += std::to_string(job * 60) + "," + std::to_string(10 + job) + "\n";
  const sim::Input input = must(read(table));
  const auto jobs = [&](std::uint64_t seed) {
    return must(prepare(input, {.resample = 5h}, seed)).workload->jobs;
  };
  CHECK(jobs(1) == jobs(1));
  CHECK(jobs(1) != jobs(2));
  check_refused(prepare(input, {.resample = 24h * 365 * 50}, 1), "ten million");
  check_refused(prepare(must(sim::read_input("generate:small")), {.resample = 5h}, 1), "only a job log");
}

}  // namespace
}  // namespace wattle::test
