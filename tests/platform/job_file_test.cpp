#include "platform/config/job_file.hpp"

#include <fmt/core.h>

#include "platform/files.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace platform;

namespace {

const std::string task = "[[task]]\nimage = 'x'\n";

std::string faults(const std::string& text) {
  const auto job = parse_job(text, "j");
  return job ? "accepted" : job.error().what;
}

}  // namespace

TEST_CASE("a task's labels may not pass for wattle's own") {
  CHECK(faults(task + "labels = { team = 'red', wattles = '' }") == "accepted");
  CHECK(contains(faults(task + "labels = { 'Wattle.agent' = 'x' }"), "wattle's own"));
  CHECK(contains(faults(task + "labels = { 'a b' = 'x' }"), "cannot name a label"));
}

TEST_CASE("the examples in the manual are read as they say") {
  const std::string manual = must(read_file(source_dir() / "docs/jobs.md"));
  std::vector<JobSpec> jobs;
  for (std::size_t at = 0; (at = manual.find("```toml\n", at)) != std::string::npos;) {
    at += 8;
    jobs.push_back(must(parse_job(manual.substr(at, manual.find("```", at) - at), "jobs.md")));
  }
  REQUIRE(jobs.size() == 1);
  CHECK(jobs[0].due_in == 2h);
  CHECK(jobs[0].tasks ==
        std::vector{TaskSpec{.name = "frame",
                             .count = 8,
                             .image = "registry.example/render:4",
                             .command = {"render.sh", "--scene", "/in/forest"},
                             .cores = 2_cores,
                             .max_cores = 16_cores,
                             .memory = 4_GiB,
                             .runtime = 40min,
                             .retries = 1,
                             .env = {{"QUALITY", "high"}},
                             .mounts = {{"/srv/scenes", "/in", true}, {"/srv/frames", "/out"}}}});
}

TEST_CASE("a key that other tools spell otherwise, or that belongs to the job, gets the right hint") {
  CHECK(contains(faults(task + "cpus = 2"), R"(did you mean "cores"?)"));
  CHECK(contains(faults(task + "priority = -1"), "move it to the top"));
}

TEST_CASE("an image alone makes a job") {
  CHECK(must(parse_job(task, "j")) == JobSpec{.name = "main", .tasks = {{.name = "main", .image = "x"}}});
}

TEST_CASE("a deadline is a duration or a time") {
  for (const std::string time : {"2027-01-05T08:00:00Z", "'2027-01-05 09:00+01:00'"})
    CHECK(must(parse_job(fmt::format("deadline = {}\n{}", time, task), "j")).due_at == Time{1'799'136'000s});
  CHECK(contains(faults("deadline = 2027-01-05T08:00:00\n" + task), "no zone"));
  CHECK(contains(faults("deadline = 08:00:00\n" + task), "is not a time"));
  CHECK(contains(faults("deadline = 60\n" + task), "no unit"));
}

TEST_CASE("a bad job gets the line and the cause") {
  const std::string pair = task + "name = 'a'\ncount = 400\n" + task + "name = 'b'\ncount = 400\n";
  const std::string link = "[[link]]\ntraffic = '1Mbit/s'\nbetween = ";
  const std::pair<std::string, std::string> rows[] = {
      {"", "j:1: task: the job has no tasks"},
      {"[task]\nimage = 'x'", "start each with the line [[task]]"},
      {"[[tasks]]\nimage = 'x'", "did you mean \"task\"?"},
      {"name = \"a\\nb\"\n" + task, "j:1: name: \"a\\nb\" cannot name a job"},
      {"kind = 'service'\ndeadline = '1h'\n" + task, "j:2: deadline: a service has no end"},
      {"\n[[task]]\ncores = 1", "j:2: task.image: it is missing"},
      {"[[task]]\nimage = 'a&tag=b'", "not an image's name"},
      {"[[task]]\nimage = 'a/../b'", "not an image's name"},
      {task + "cores = 0", "j:3: task.cores: 0 cannot be a CPU limit"},
      {task + "cores = 0.125", "in steps of 0.01"},
      {task + "cores = 2\nmax_cores = 1", "j:4: task.max_cores: it is below cores"},
      {task + "memory = 512", "it has no unit"},
      {task + "memory = '4kB'", "give at least 6MiB"},
      {task + "runtime = '0s'", "it is zero"},
      {task + "count = 0", "from 1 to 10000"},
      {task + "command = 'ls -l'", "expected a list, found text"},
      {task + "command = [\"a\\u0000b\"]", "zero byte"},
      {task + "env = { 'A=B' = 'c' }", "cannot name a variable"},
      {task + "env = { V = 3.10 }", "expected text for \"V\""},
      {task + "mounts = ['/a:/in', '/b:/in/']", "two are mounted on"},
      {task + "ports = ['80:80', '80:81']", "used twice"},
      {task + "devices = ['/dev/../etc/shadow']", "is not a device"},
      {task + task, "j:3: task.name: it is missing"},
      {task + "name = 'a'\n" + task + "name = 'a'", "j:6: task.name: another task is called"},
      {pair + task + "name = 'c'\ncount = 9201", "more than 10000 tasks"},
      {pair + link + "['a', 'c']", "no task is called \"c\""},
      {pair + link + "['a']", "joins two tasks"},
      {pair + link + "['a', 'b']", "more than 100000 pairs"},
      {pair + link + "['a', 'a']", "accepted"},
      {pair + link + "['a', 'b']\n" + link + "['b', 'a']", "linked already"},
      {task + link + "['main', 'main']", "lone task"}};
  for (const auto& row : rows) CHECK_MESSAGE(contains(faults(row.first), row.second), faults(row.first));
}

TEST_CASE("mounts and ports are spelled as for docker run") {
  CHECK(must(parse_mount("/data//./x/:/in:RO")) == Mount{"/data/x", "/in", true});
  for (const char* bad : {"/data", "data:/in", "/a/../etc:/in", "/a:/", "/a:/b:z", "/a:/b:ro:x", ":"})
    CHECK_FALSE(parse_mount(bad));
  CHECK(must(parse_port("53:5353/udp")) == Port{53, 5353, true});
  for (const char* bad : {"80", "0:80", "65536:80", "-1:80", "80:80/sctp", "127.0.0.1:80:80", "80:80/"})
    CHECK_FALSE(parse_port(bad));
}

}  // namespace wattle::test
