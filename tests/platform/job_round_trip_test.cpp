#include <rapidcheck.h>

#include "platform/config/job_file.hpp"
#include "platform/transport/blobs.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace platform;

namespace {

std::int64_t between(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}
bool maybe() { return between(0, 1) == 1; }

std::string awkward_text() {
  constexpr std::array pieces{"a",  " ",    "\"",   "'''", "\\", "\n",     "\r",
                              "\t", "\x1b", "\x7f", "#",   "[[", "\u00e9", "\U0001f331"};
  std::string text;
  for (auto left = between(0, 6); left > 0; --left) text += pieces.at(between(0, pieces.size() - 1));
  return text;
}

TaskSpec any_task(std::size_t index, JobKind kind) {
  TaskSpec task{.name = "t" + std::to_string(index),
                .count = static_cast<std::uint32_t>(between(1, 50)),
                .image = "registry.example:5000/a_b@sha256:0f",
                .cores = {10 * between(1, 100'000)},
                .memory = least_task_memory + Bytes{between(0, 1LL << 40)},
                .retries = static_cast<std::uint32_t>(between(0, 3)),
                .migrate = static_cast<Migrate>(between(0, 2))};
  if (maybe()) task.command = {awkward_text(), awkward_text()};
  if (maybe()) task.max_cores = task.cores + Cores{10 * between(0, 1000)};
  if (maybe() && kind == JobKind::batch) task.runtime = Duration{between(1, 1LL << 40)};
  if (maybe()) task.time_limit = Duration{between(1, 1LL << 40)};
  if (maybe()) task.env = {{"A.b", awkward_text()}, {"C", awkward_text()}};
  if (maybe()) task.mounts = {{"/a b", "/\"c\"", maybe()}};
  if (maybe()) task.devices = {"/dev/dri/card0"};
  if (maybe()) task.ports = {{static_cast<std::uint16_t>(between(1, 65'535)), 80, maybe()}};
  if (maybe()) task.user = "1000:100";
  if (maybe()) task.host_labels = {{awkward_text(), awkward_text()}};
  if (maybe()) task.labels = {{"org.example.team", awkward_text()}};
  if (maybe() && task.migrate == Migrate::stay) task.gpus = static_cast<std::int32_t>(between(1, 8));
  if (maybe()) task.workdir = "/a \"b\"";
  if (maybe()) task.shm_size = Bytes{between(1, 1LL << 40)};
  if (maybe())
    task.health = {{awkward_text()}, 1s * between(1, 99), 1ms * between(1, 99), 1s * between(0, 9), 2};
  return task;
}

JobSpec any_job() {
  JobSpec job{.name = "it's \"a\" job",
              .kind = static_cast<JobKind>(between(0, 1)),
              .on_full = static_cast<OnFull>(between(0, 1))};
  if (job.kind == JobKind::batch && maybe()) job.due_in = Duration{between(1, 1LL << 40)};
  if (job.kind == JobKind::batch && !job.due_in && maybe())
    job.due_at = Time{Duration{between(0, 1LL << 55)}};
  for (auto left = between(1, 4); left > 0; --left) job.tasks.push_back(any_task(job.tasks.size(), job.kind));
  for (std::uint32_t other = 1; other < job.tasks.size(); ++other)
    if (maybe()) job.links.push_back({other, 0, {between(0, 1LL << 34)}});
  job.priority = static_cast<std::int32_t>(between(-highest_priority, highest_priority));
  if (maybe()) job.after = {JobId{1}, JobId{1ULL << 40}};
  if (maybe()) job.after_any = {JobId{2}};
  if (job.links.empty()) job.tasks[0].first_index = static_cast<std::uint32_t>(between(0, 9));
  if (job.links.empty() && job.kind == JobKind::batch && maybe()) job.max_parallel = 3;
  return job;
}

}  // namespace

TEST_CASE("any job survives its file and its blob") {
  CHECK(rc::check([] {
    const JobSpec job = any_job();
    RC_LOG(to_toml(job));
    return parse_job(to_toml(job), "j") == job && from_blob<JobSpec>(to_blob(job)) == job;
  }));
}

TEST_CASE("a damaged job file is refused with a line, or is a sound job") {
  CHECK(rc::check([] {
    const std::string whole = to_toml(any_job());
    for (int turn = 0; turn < 20; ++turn) {
      std::string text = whole;
      text.replace(between(0, std::ssize(text)), between(0, 3), awkward_text());
      const auto job = parse_job(text, "j");
      if (job ? parse_job(to_toml(*job), "j") != *job : !job.error().what.starts_with("j:")) return false;
    }
    return true;
  }));
}

}  // namespace wattle::test
