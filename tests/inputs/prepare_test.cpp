#include <fmt/core.h>

#include <set>

#include "tests/inputs/read.hpp"

namespace wattle::test {
namespace {

using namespace sim;

Result<ClusterFile> cluster(std::string_view content) {
  const TempDir dir;
  return read_cluster_file(dir.write("cluster.toml", content));
}

std::string hosts(int count, int cores, std::string_view more = {}) {
  return fmt::format("[[hosts]]\ncount = {}\ncores = {}\nmemory = '64GiB'\nidle = 100\npeak = '300W'\n{}\n",
                     count, cores, more);
}

Choices on(const std::string& file) { return {.fleet = must(cluster(file)).fleet}; }

TEST_CASE("with no choices, a logged task waits, stays and cannot grow, and each gap is stated") {
  const Study study = study_of("arrival,runtime,cores\n50,100,2\n");
  const WorkloadJob expected{
      .name = "line-2",
      .deadline = Time{2 * 100s + 3min + 30s},
      .on_full = OnFull::wait,
      .tasks = {{.cores = 2_cores, .memory = 2_GiB, .ceiling = 2_cores, .program = {100s, 2_cores}}}};
  CHECK(study.workload->jobs == std::vector{expected});
  CHECK_FALSE(study.depends_on_seed);
  for (const char* part : {"no deadline", "no memory", "no estimate", "--headroom", "--movable",
                           "The fleet is 1 host of 68 cores"})
    CHECK_MESSAGE(assumes(study, part), part);
}

TEST_CASE("what is assumed of an unstated topic still holds, and is not stated") {
  const std::string log = "runtime,cores,max cores\n100,2,4\n100,2,\n";
  const Study usual = study_of(log);
  const Study quiet = study_of(log, {.unstated = {Topic::estimates, Topic::speed_up, Topic::deadlines}});
  for (const char* flag : {"--estimate-error", "--headroom", "--parallel", "--deadline-factor"}) {
    CHECK_MESSAGE(assumes(usual, flag), flag);
    CHECK_MESSAGE(!assumes(quiet, flag), flag);
  }
  CHECK(assumes(quiet, "--movable"));
  CHECK(quiet.workload->jobs == usual.workload->jobs);
}

TEST_CASE("the span is stated, and a stray time is warned of") {
  const std::string log =
      "name,start,end\nx,2027-03-01 08:00,2027-03-01 09:00\ny,2027-03-06 08:00,2027-03-06 10:00\n";
  CHECK(assumes(study_of(log), "spans 5d02h, from 2027-03-01T08:00:00Z to 2027-03-06T10:00:00Z."));
  CHECK(study_of(log).warnings.empty());
  CHECK(assumes(study_of("arrival,runtime\n50,1h\n"), "spans 1h00m."));
  CHECK(study_of("arrival,runtime\n0,1h\n10d,1h\n20d,1h\n30d,1h\n").warnings.empty());
  const std::pair<std::string, const char*> strays[] = {
      {log + "z,1970-01-01 00:00,1970-01-01 01:00\n", "only 1 job, up to job \"z\" at 1970-01-01T00:00:00Z"},
      {log + "z,2072-03-01 08:00,2072-03-01 09:00\n", "only 1 job, from job \"z\" at 2072-03-01T08:00:00Z"},
      {log + "z,2027-03-01 08:00,2028-03-01 09:00\n", "all that runs is job \"z\""},
      {"0,60,1,1,1,Terminated,100,\n9000000,9000060,2,1,1,Terminated,100,\n", "from job \"2/1\" at 104d04h"}};
  for (const auto& stray : strays) {
    const std::string warning = study_of(stray.first).warnings.at(0);
    CHECK_MESSAGE(contains(warning, stray.second), warning);
  }
}

TEST_CASE("choices replace the assumptions") {
  std::string log = "arrival,runtime,cores\n";
  for (int job = 0; job < 2000; ++job) log += "0,100,2\n";
  const Input input = must(read(log));
  const Choices choices{.hosts = 7,
                        .deadline_factor = 0,
                        .headroom = 3,
                        .parallel = 0.5,
                        .estimate_error = 0.4,
                        .missing_estimates = 0.25,
                        .movable = true};
  const Study study = must(prepare(input, choices, 1));
  const auto& jobs = study.workload->jobs;
  CHECK(study.fleet.hosts.size() == 7);
  CHECK((jobs[0].movable && !jobs[0].deadline && !jobs[0].tasks[0].ceiling && study.depends_on_seed));
  CHECK(jobs[0].tasks[0].program == Program{100s, 6_cores, 0.5});
  double known = 0;
  double squares = 0;
  for (const WorkloadJob& job : jobs) {
    if (!job.tasks[0].estimate) continue;
    ++known;
    squares += std::pow(std::log(to_seconds(*job.tasks[0].estimate) / 100), 2);
  }
  CHECK(std::abs(known - 1500) < 60);
  CHECK(std::abs(std::sqrt(squares / known) - 0.4) < 0.03);
  CHECK(must(prepare(input, choices, 1)).workload->jobs == jobs);
  CHECK(must(prepare(input, choices, 2)).workload->jobs != jobs);
  check_refused(prepare(input, {.hosts = 0}, 1), "--hosts");
}

TEST_CASE("the fleet follows sustained demand and its memory, and not a burst") {
  // 340 cores for 10 hours are 5 hosts, and 7 when they are filled to 80%.
  const std::string steady = "arrival,runtime,cores,count,memory\n0,10h,17,20,";
  CHECK(study_of(steady + "1\n").fleet.hosts.size() == 7);
  CHECK(study_of(steady + "1\n20h,10s,17,200,1\n").fleet.hosts.size() == 7);
  CHECK(study_of(steady + "50\n").fleet.type_of(0).capacity.memory == 256_GiB);
  CHECK(study_of("runtime,cores\n1,680\n").fleet.hosts.size() == 10);
}

TEST_CASE("a task wider than a host is split into pieces that start together, if they can") {
  const std::string log = "runtime,cores,memory,count\n60,40,10,2\n";
  const WorkloadJob job = jobs_of(log, on(hosts(3, 16))).at(0);
  CHECK(job.links == std::vector<Link>{{0, 1}, {2, 3}});
  std::set<std::uint64_t> ids;
  for (const WorkloadTask& task : job.tasks) {
    CHECK(task.cores == 13.334_cores);
    CHECK(task.ceiling == task.cores);
    for (std::uint32_t copy = 0; copy < task.count; ++copy) ids.insert(task.id + copy);
  }
  CHECK(ids == std::set<std::uint64_t>{0, 1, 2, 3, 4, 5});

  for (const std::string& few :
       {hosts(2, 16), hosts(2, 16, "networks = ['a']") + hosts(2, 16, "networks = ['b']")}) {
    const Study study = study_of(log, on(few));
    CHECK(study.workload->jobs.at(0).links.empty());
    CHECK(assumes(study, "wider than the whole fleet (2 tasks)"));
  }
  CHECK(jobs_of("runtime,cores,memory\n60,1,128\n", on(hosts(2, 16))).at(0).tasks.at(1).memory == 64_GiB);
  check_refused(prepare(must(read("runtime,cores\n60,900000\n")), on(hosts(2, 16)), 1),
                "too large for these hosts");
}

TEST_CASE("a job of more containers than wattle takes becomes several") {
  const auto jobs = jobs_of("runtime,count,cores\n60,25000,1\n");
  REQUIRE(jobs.size() == 3);
  CHECK(jobs[1].tasks.at(0).count == max_tasks_per_job);
  CHECK(jobs[2].tasks.at(0).count == 5000);
  CHECK(jobs[2].tasks.at(0).id == 20'000);
}

TEST_CASE("a cluster file") {
  const std::string file =
      hosts(2, 16, "name = 'old'\nnetworks = ['a', 'b']\nstandby = '5W'\nboot_time = '4m'") + R"(
[[hosts]]
cores = 8
memory = "1TiB"
bandwidth = "1Gbit/s"
specpower = "200 190 180 170 160 150 140 130 120 110.5 50"
[[hosts]]
cores = 8
memory = "8GiB"
curve = { idle = "10W", cpu = "20W", cpu_squared = "40W", memory = "8W" }
)";
  const ClusterFile read = must(cluster(file));
  const Fleet& fleet = read.fleet;
  CHECK(fleet.hosts == std::vector<FleetHost>{{0, "a,b"}, {0, "a,b"}, {1}, {2}});
  CHECK(fleet.types[0].power.at(0.5) == Watts{200});
  CHECK(fleet.types[0].boot == Transition{4min, Watts{150}});
  CHECK(fleet.types[0].off == Watts{5});
  CHECK(fleet.types[1].capacity == Resources{8_cores, 1024_GiB, {1'000'000'000}});
  CHECK(fleet.types[1].power.at(0.1) == Watts{110.5});
  CHECK(fleet.types[2].power.at(0.5, 1) == Watts{38});
  CHECK(read.sha256 == through("sha256sum <$1", file).substr(0, 64));

  const std::string bare = "[[hosts]]\ncores = 8\nmemory = '8GiB'\n";
  const ClusterFile frugal = must(cluster(bare + "idle = 4\npeak = 9"));
  CHECK(frugal.fleet.types[0].off == Watts{3});
  CHECK(contains(frugal.assumptions.at(1), "draw 3 W when off"));
  CHECK(must(cluster(bare + "specpower = '1,2,3,4,5,6,7,8,9,10,110'")).fleet.types[0].power.at(1) ==
        Watts{110});
  const std::pair<std::string, const char*> faults[] = {
      {"", "there are none"},
      {bare, "power is missing"},
      {bare + "idle = 5", "peak: it is missing"},
      {bare + "specpower = '1 2 3'", "it has 3 values"},
      {bare + "specpower = '1 2 3 4 5 6 7 8 9 20 11'", "rise and fall"},
      {bare + "specpower = '1,100 990 9 8 7 6 5 4 3 2 1'", "the comma in \"1,100\" could mark thousands"},
      {bare + "specpower = '1 100 990 9 8 7 6 5 4 3 2 1'", "no marks for thousands"},
      {hosts(1, 8, "specpower = '1'"), "given twice"},
      {hosts(1, 8, "standby = 500"), "above the idle draw"},
      {hosts(1, 8, "bot_time = '1m'"), "did you mean \"boot_time\""},
      {hosts(1, 0), "cluster.toml:3"},
      {hosts(60'000, 8) + hosts(60'000, 8), "over 100000 hosts"}};
  for (const auto& [content, part] : faults) check_refused(cluster(content), part);
}

TEST_CASE("a trace's table of machines is a cluster") {
  const Fleet alibaba =
      must(cluster("m_1,0,2,1,34,100,USING\nm_1,9,2,1,34,100,USING\nm_2,0,2,1,34,50,USING\n")).fleet;
  REQUIRE(alibaba.hosts.size() == 2);
  CHECK(alibaba.type_of(1).capacity.memory == 34_GiB);
  CHECK(alibaba.type_of(1).power.at(0) == Watts{68});
  CHECK(must(cluster("m_1,0,2,1,2,100,USING\n")).fleet.type_of(0).off.value == doctest::Approx(3));
  const Fleet google =
      must(cluster(fmt::format("0,5,0,{0}=,0.5,0.25\n0,6,0,{0}=,,\n", std::string(43, 'x')))).fleet;
  REQUIRE(google.hosts.size() == 1);
  CHECK(google.type_of(0).capacity.cores == 34_cores);
}

}  // namespace
}  // namespace wattle::test
