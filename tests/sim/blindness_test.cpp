// The default policies are online and blind: they act on nothing before a real cluster could have seen it.

#include <charconv>

#include "sim/inputs/generator.hpp"
#include "tests/sim/cluster.hpp"

namespace wattle::sim {
namespace {

double time_of_row(std::string_view rows, std::size_t row) {
  double seconds = 0;
  std::from_chars(rows.data() + row, rows.data() + rows.size(), seconds);
  return seconds;
}

/// In seconds. Two schedules that never differ fail the test, since they would prove nothing.
double first_difference(std::string_view one, std::string_view other) {
  REQUIRE(one != other);
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
  const std::size_t row = one.rfind('\n', at - 1) + 1;
  if (row == one.size()) return time_of_row(other, row);
  if (row == other.size()) return time_of_row(one, row);
  return std::min(time_of_row(one, row), time_of_row(other, row));
}

double time_of(std::string_view schedule, const WorkloadTask& task, const std::string& event) {
  const std::string cells = "," + std::to_string(task.id) + "," + event + ",";
  const std::size_t at = schedule.find(cells);
  REQUIRE(at != std::string_view::npos);
  return time_of_row(schedule, schedule.rfind('\n', at) + 1);
}

struct Morning : test::PaperCluster {
  Morning() : PaperCluster(0) {
    Scenario scenario = generate({.kind = WorkloadKind::realistic, .jobs = 120, .hosts = 14, .span = 3h});
    workload = std::move(scenario.workload);
    fleet = std::move(scenario.fleet);
    settings = {};
    REQUIRE(run().moves > 0);
    usual = schedule;
  }

  /// Calls `check` with each of a few tasks after `change` has changed it, and the run has been repeated.
  void with_changed_tasks(const auto& change, const auto& check) {
    for (const std::size_t job : {0, 40, 80, 110}) {
      CAPTURE(job);
      WorkloadTask& task = workload.jobs[job].tasks.front();
      const WorkloadTask before = task;
      change(task);
      run();
      check(task);
      task = before;
    }
  }

  std::string usual;
};

TEST_CASE_FIXTURE(Morning, "no decision depends on a job that has yet to arrive") {
  for (const std::size_t kept : {110, 70, 30, 1}) {
    const double arrival = to_seconds(workload.jobs[kept].arrival.time_since_epoch());
    workload.jobs.resize(kept);
    run();
    CHECK(first_difference(usual, schedule) >= arrival);
  }
}

TEST_CASE_FIXTURE(Morning, "a task's true run time and speed-up change nothing before it ends") {
  const auto until_it_ends = [&](const WorkloadTask& task) {
    CHECK(first_difference(usual, schedule) ==
          std::min(time_of(usual, task, "finish"), time_of(schedule, task, "finish")));
  };
  with_changed_tasks([](WorkloadTask& task) { task.program.runtime *= 3; }, until_it_ends);
  with_changed_tasks(
      [](WorkloadTask& task) {
        task.program.runtime /= 2;
        task.program.parallel = 0.5;
      },
      until_it_ends);
}

TEST_CASE_FIXTURE(Morning, "the cores that a task can keep busy change nothing before it starts") {
  with_changed_tasks(
      [](WorkloadTask& task) {
        task.program.max_cores = task.program.max_cores == task.cores ? task.cores * 8 : task.cores;
        task.program.runtime *= 2;
      },
      [&](const WorkloadTask& task) {
        CHECK(first_difference(usual, schedule) >= time_of(usual, task, "start"));
      });
}

TEST_CASE_FIXTURE(Morning, "an estimate, which the policies are told, does change decisions earlier") {
  WorkloadTask& task = workload.jobs[80].tasks.front();
  for (WorkloadJob& job : std::span(workload.jobs).subspan(80))
    for (WorkloadTask& each : job.tasks) each.estimate = *each.estimate * 5;
  run();
  CHECK(first_difference(usual, schedule) < time_of(usual, task, "finish"));
}

}  // namespace
}  // namespace wattle::sim
