#include <fmt/core.h>

#include "sim/inputs/reading.hpp"
#include "tests/inputs/read.hpp"

namespace wattle::test {
namespace {

using namespace sim;
using Texts = std::initializer_list<std::string>;

/// "name arrival count×cores memory runtime/estimate" for each task, in seconds and MiB.
std::string summary(const std::vector<WorkloadJob>& jobs) {
  std::string text;
  for (const WorkloadJob& job : jobs) {
    for (const WorkloadTask& task : job.tasks) {
      text += fmt::format("{} {} {}x{} {:.0f} {}/{}\n", job.name, to_seconds(job.arrival - Time{}),
                          task.count, core_count(task.cores), task.memory / 1_MiB,
                          to_seconds(task.program.runtime), to_seconds(task.estimate.value_or(0s)));
    }
  }
  return text;
}

std::string summary_of(std::string_view log) { return summary(jobs_of(log)); }

const std::string alibaba = "90,150,2,7,40,Terminated,50,0.001\n10,10,1,3,1,Terminated,100,\n";

TEST_CASE("a log reads the same however it was saved") {
  const std::string header =
      ",Job ID,task_id,create_timestamp,modify_timestamp,instance_num,plan_cpu,plan_mem,status\n";
  for (const std::string& saved : Texts{
           alibaba, through("gzip <$1", alibaba), through("head -1 $1 | gzip; tail -1 $1 | gzip", alibaba),
           through("gzip <$1; head -c 100000 /dev/zero", alibaba), through("iconv -t UTF-16 $1", alibaba),
           through("iconv -t UTF-16BE $1 | gzip", alibaba), through("tar cz $1", alibaba),
           "\ufeff90,150,2,7,40,Terminated,50,0.001\r\n\r\n10,10,1,3,1,Terminated,100",
           "90;150;2;7;40;TERMINATED;50,0;0,001\r;;;;;;;\r10;10;1;3;1;terminated;100;;;\r",
           "Jobs\n\n\"90\"\t150\t2\t7\t40.0\t Terminated \t50\t1e-3\n10\t10\t1\t3\t1\tTerminated\t100\tNA\n",
           header + "0,2,7,90,150,40,50,0.001,Terminated\n1,1,3,10,10,1,100,,Terminated\n"}) {
    CAPTURE(saved);
    // 40 instances of half a core are two bundles of 10 cores, each with 2% of 68 GiB.
    CHECK(summary_of(saved) == "1/3 0 1x1 1024 1/0\n2/7 80 2x10 1393 60/0\n");
  }
}

TEST_CASE("UTF-16 keeps its characters across the pieces of a stream") {
  std::string log = "name,runtime\n";
  for (int row = 0; row < 9000; ++row) log += "\U0001f600\U0001f600\U0001f600,10\n";
  const auto jobs = jobs_of(through("iconv -t UTF-16 $1", log));
  CHECK(std::count_if(jobs.begin(), jobs.end(),
                      [](const auto& job) { return job.name == "\U0001f600\U0001f600\U0001f600"; }) == 9000);
}

TEST_CASE("every row of Alibaba's that is skipped is counted by its reason") {
  CHECK(must(read(alibaba + R"(5,0,3,1,1,Running,50,0.01
5,9,3,2,1,Waiting,,
5,9,3,3,1,Terminated,,
-5,9,3,4,1,Terminated,50,0.01
5,0,3,5,1,Terminated,50,0.01
5,1e300,3,7,1,Terminated,50,0.01
5,9,3,9,0,Terminated,50,0.01
5,9,3
)"))
            .skipped == Skipped{{"it did not run to its end within the log", {2, 3}},
                                {"it has no CPU request", {1, 5}},
                                {"it began before the log", {1, 6}},
                                {"it ends before it starts", {1, 7}},
                                {"its field 2 is unreadable or out of range", {1, 8}},
                                {"its field 5 is unreadable or out of range", {1, 9}},
                                {"it is a title or a damaged row", {1, 10}}});
  // Eight hosts hold 544 such instances, and a bundle 17.
  CHECK(summary_of("0,60,1,1,50000,Terminated,100,\n") == "1/1 0 32x17 17408 60/0\n");
  const std::string of_2018 =
      "M1,2.0,j_1,1,Terminated,100,130,100.0,0.5\nR2_1,1,j_1,1,Terminated,130,135,50,1\n"
      "M1,1,j_2,1,Terminated,0,9,50,1\n";
  CHECK(summary_of(of_2018) == "j_1/M1 0 1x2 696 30/0\nj_1/R2_1 30 1x0.5 696 5/0\n");
  CHECK(must(read(of_2018)).skipped == Skipped{{"it began before the log", {1, 3}}});
}

TEST_CASE("SWF") {
  const std::string log = R"(; Computer: made up
; MaxProcs: 256 (128 128)
 1  100  5  60   4 -1   -1  4 600 2048  1 1 1 -1 1 -1 -1 -1
 2  130 -1  90  -1 -1 1024  2  -1   -1  0 1 1 -1 1 -1 -1 -1
 3  140 -1  -1   4 -1   -1  4 600   -1  5 1 1 -1 1 -1 -1 -1
 4  150 -1  10   4 -1   -1  4 600   -1  2 1 1 -1 1 -1 -1 -1
 5  160 -1  10  -1 -1   -1 -1 600   -1  1 1 1 -1 1 -1 -1 -1
 6  170 -1  10
)";
  CHECK(summary_of(log) == "1 0 1x4 8 60/600\n2 30 1x2 2 90/0\n");
  CHECK(summary_of(through("sed '/^;/!s/^ //; /^;/!s/  */,/g' $1", log)) == summary_of(log));
  CHECK(study_of(log).fleet.hosts.size() == 4);
  CHECK(must(read(log)).skipped == Skipped{{"it never ran", {1, 5}},
                                           {"it is a part of a job that another row sums up", {1, 6}},
                                           {"it has no processors", {1, 7}},
                                           {"it is a title or a damaged row", {1, 8}}});
}

TEST_CASE("sacct, with and without its header") {
  const std::string header = "JobID|Submit|Start|End|State|NCPUS|NNodes|ReqMem|AllocTRES|Timelimit\n";
  const std::string rows =
      R"(7|2027-01-05T08:00:00|2027-01-05T08:01:00|2027-01-06T08:01:30|TIMEOUT|8|2|100Mc|cpu=8,mem=1.5G|1-00:00:00
7.batch|2027-01-05T08:01:00|2027-01-05T08:01:00|2027-01-06T08:01:30|CANCELLED|4|1|||
8_1|2027-01-05T08:00:10|2027-01-05T08:00:10|2027-01-05T08:00:20|CANCELLED by 5|4|2|2Gn||30:00
9|2027-01-05T08:00:20|2027-01-05T08:00:20|2027-01-05T08:00:21|FAILED|2|1|2147483748Mn||UNLIMITED
10|2027-01-05T08:00:30|Unknown|Unknown|PENDING|1|1|1G||30:00
11|2027-01-05T08:00:30|2027-01-05T08:00:30|Unknown|RUNNING|1|1|1G||30:00
)";
  for (const std::string& saved : Texts{rows, header + rows, through("sed 's/$/|/' $1", rows),
                                        through("sed 's/$/|/' $1", header + rows)}) {
    CAPTURE(saved);
    CHECK(summary_of(saved) == "7 0 1x8 1536 86430/86400\n8_1 10 1x4 4096 10/1800\n9 20 1x2 200 1/0\n");
  }
  CHECK(must(read(rows)).skipped == Skipped{{"it is a step of a job that has its own row", {1, 2}},
                                            {"it never ran", {1, 5}},
                                            {"it had not ended when the log was made", {1, 6}}});
  CHECK(summary_of("AllocCPUS|ElapsedRaw|JobName|JobIDRaw|Submit|TimelimitRaw\n3|70|\"a|5|1800000000|2\n") ==
        "5 0 1x3 3072 70/120\n");
  CHECK(summary_of("5|5|c|p|q|a|g|1|u|1|2027-01-05T08:00:00|2027-01-05T08:00:00|2027-01-05T08:00:00|2027-01-"
                   "05T08:02:00|"
                   "00:02:00|0:0|COMPLETED|1|6|6|9Mn|cpu=6|cpu=6,mem=600M|01:00:00|n1|a|name\n") ==
        "5 0 1x6 600 120/3600\n");
}

TEST_CASE("Google's events become runs, also where the window cuts them") {
  std::string log;
  const auto event = [&](int seconds, int task, int step, std::string_view cpu = "0.25") {
    log += fmt::format("{}000000,,77,{},,{},user=,0,0,{},0.125,0.001,0\n", seconds, task, step, cpu);
  };
  for (const auto& [seconds, task, step] : std::initializer_list<std::array<int, 3>>{{100, 1, 0},
                                                                                     {110, 1, 1},
                                                                                     {120, 2, 4},
                                                                                     {130, 1, 3},
                                                                                     {130, 1, 0},
                                                                                     {135, 1, 1},
                                                                                     {140, 3, 0},
                                                                                     {150, 3, 5},
                                                                                     {160, 1, 8},
                                                                                     {200, 4, 0}})
    event(seconds, task, step);
  event(170, 5, 1, "");
  CHECK(summary_of(log) == "77/1 0 1x17 8704 20/0\n77/1 30 1x17 8704 65/0\n");
  CHECK(assumes(study_of(log), "what outlasts it (1 run)"));
  CHECK(must(read(log)).skipped == Skipped{{"its task was not scheduled within the log", {3, 7}},
                                           {"it ends a run that began before the log", {1, 3}},
                                           {"it only updates a task", {1, 9}},
                                           {"it has no CPU request", {1, 11}}});
}

TEST_CASE("services come from a file, a folder or an archive") {
  const TempDir dir;
  const std::string day = "10\n20\n30\n40\n50\n60\n70\n80\n90\n100\n0\n5\n";
  dir.write("day/b", day + day);
  dir.write("day/a", day);
  dir.write("day/README", "Two machines.\n");
  dir.write("day/.hidden", day);
  const std::string archive = through(fmt::format("tar cz --sort=name -C {} day", dir.path().native()));
  for (const Input& input : {must(read_input(dir / "day")), must(read(archive))}) {
    const auto jobs = must(prepare(input, {}, 1)).workload->jobs;
    CHECK(summary(jobs) == "a 0 1x1 1024 3600/0\nb 0 1x1 1024 7200/0\n");
    CHECK(jobs.at(0).kind == JobKind::service);
    CHECK(jobs.at(0).tasks[0].program.demand->levels.at(2) == 0.3_cores);
    CHECK(input.skipped_rows() == 1);
  }
  check_refused(read(through("gunzip <$1 | head -c 2600", archive)), "cut short");
  dir.write("day/log", alibaba);
  check_refused(read_input(dir / "day"), "give files of one format");

  const auto jobs = jobs_of(
      "Timestamp [ms];\tCPU cores;\tCPU usage [MHZ];\tCPU usage [%];\tMemory capacity provisioned [KB]\n"
      "1000;\t2;\t1;\t50.125;\t2048.0\n1301;\t4;\t1;\t106;\t1024\n1899;\t4;\t1;\t0;\t1024\n");
  CHECK(summary(jobs) == "input 0 1x4 2 1200/0\n");
  CHECK(jobs.at(0).tasks[0].program.demand->levels == std::vector{1.003_cores, 4_cores, 4_cores, 0_cores});
}

TEST_CASE("a spreadsheet's table reads the same however it was typed") {
  for (const std::string& saved :
       Texts{"name,arrival,runtime,cores,memory\na,0,5400,2,4\nb,90,30,0.5,0.5\n",
             R"(Our jobs

Job Name;Submitted;Duration (min);CPUs;RAM [MiB]
a;05.01.2027 08:00;90;2;4 096
b;05.01.2027 08:01:30;0,5;0,5;512
Total;;90,5;;)",
             R"(cores|job|submit_time|elapsed|mem|notes
2|a|1/13/2027 11:59 PM|1:30:00|4 GiB|"two ""short""
lines"
0.5|b|1/14/2027 12:00:30 AM|30s|512m)",
             R"(id,start,end,cpus,memory_gib
b,2027-01-05T09:01:30+01:00,2027-01-05 08:02Z,.5,.5
a,5 Jan 2027 8:00,"Jan 5, 2027 9:30 am",2,4)",
             "name,arrival,runtime,cores,memory,kind\na,0,\uff15400,2,4,Batch.\nb,90,30,0.5,0.5,\n",
             "runtime,name,arrival,w,x,cores,memory,y\n5400,a,0,1,1,2,4,1\n30,b,90,1,1,0.5,0.5,1\n",
             R"(name,arrival,runtime,cores,memory
# a remark
a,8:00,"1,5 h",2 cores,4g
,,,,
b,08:01:30,0h0m30s,0.5,512MiB)"}) {
    CAPTURE(saved);
    CHECK(summary_of(saved) == "a 0 1x2 4096 5400/0\nb 90 1x0.5 512 30/0\n");
  }
}

TEST_CASE("a spreadsheet's optional columns") {
  const std::string log =
      "arrival,runtime,count,estimate,deadline,max cores,parallel,kind,colour\n"
      "10,60,3,2m,1h,4,80%,Batch,red\n20,60,,,500,,,,\n30,1d,,,,,,service,\n40,soon,,,,,,,\n50,,1,,,,,,\n";
  const Study study = study_of(log);
  const auto& jobs = study.workload->jobs;
  CHECK(summary(jobs) == "line-2 0 3x1 1024 60/120\nline-3 10 1x1 1024 60/0\nline-4 20 1x1 1024 86400/0\n");
  CHECK(jobs.at(0).tasks[0].program == Program{60s, 4_cores, 0.8});
  CHECK(jobs.at(0).deadline == Time{1h});
  CHECK(jobs.at(1).deadline == Time{490s});
  CHECK(jobs.at(2).kind == JobKind::service);
  CHECK(assumes(study, "not read: \"colour\""));
  CHECK(must(read(log)).skipped == Skipped{{"its column \"runtime\" is unreadable or out of range", {1, 5}},
                                           {"it has no run time", {1, 6}}});
}

TEST_CASE("a date and a time of day in two columns are joined") {
  for (const std::string& saved : Texts{
           "name,date,time,runtime\na,2027-03-01,23:30,1h\nb,2027-03-03,00:30,1m\n",
           "name,Submit time,Submit date,runtime\na,11:30 PM,1.3.2027,1h\nb,0:30,3.3.2027,1m\n",
           "name,date,start,end\na,2027-03-01,23:30,00:30\nb,2027-03-03,00:30,00:31\n",
           R"(name,start date,start time,end date,end time
a,2027-03-01,23:30,2027-03-02,0:30
b,2027-03-03,0:30,2027-03-03,0:31)",
           "name,date,submitted,start,end\na,2027-03-01,23:30,0:10,1:10\nb,2027-03-03,0:30,0:40,0:41\n",
           "name,date,submitted,runtime\na,2027-03-01,2027-03-01 23:30,1h\nb,2027-03-03,2027-03-03 0:30,1m\n",
           "name,id,date,runtime\na,1,2027-03-01 23:30,1h\nb,2,2027-03-03 0:30,1m\n"}) {
    CAPTURE(saved);
    CHECK(summary_of(saved) == "a 0 1x1 1024 3600/0\nb 90000 1x1 1024 60/0\n");
  }
  CHECK(jobs_of("date,time,runtime,due date,due time\n2027-03-01,8:00,1h,2027-03-02,9:00\n").at(0).deadline ==
        Time{25h});
  check_refused(read("date,time,runtime\n2027-03-01,90,1h\n"),
                R"(line 2: "2027-03-01" in column "date" and "90" in column "time")");
  check_refused(read("date,submitted,runtime\n2027-03-01,2027-03-09 8:00,1h\n"), "do not make one time");
  check_refused(read("date,time,runtime\n2027-03-01,8:00,1h\n,9:00,1h\n"),
                R"(line 3 has "9:00" in column "time")");
  check_refused(read("created,submitted,runtime\n1,2,3\n"), R"("submitted" and "created", mean the same)");
  check_refused(read("runtime,cores,CPUs\n1,2,3\n"), R"("cores" and "CPUs", mean the same)");
}

TEST_CASE("a unit is heeded, or refused by name") {
  for (const char* units : {",min,,", ",[h],,", ",,cores,MB"})
    check_refused(read(fmt::format("name,runtime,cores,memory\n{}\na,40,2,1\n", units)),
                  "move units into the header");
  CHECK(summary_of("name,runtime (weeks),CPU (cores),memory_g\na,1,2,3\n") == "a 0 1x2 3072 604800/0\n");
  CHECK(summary_of("JobID,Submit,Elapsed (min),NCPUS\n7,2027-03-01,2,4\n") == "7 0 1x4 4096 120/0\n");
  for (const char* title :
       {"cpu (%)", "cpu_pct", "memory (%)", "memory [4k pages]", "count (h)", "estimate (GB)",
        "estimate (\u00b5s)", "arrival (CET)", "parallel (min)", "deadline (months)"})
    check_refused(read(fmt::format("name,runtime,{}\na,1h,1\n", title)),
                  fmt::format("of column \"{}\" is not understood", title));

  const std::string header = "name,start,end,duration\n";
  const std::string row = "a,2027-03-01 08:00,2027-03-01 09:30,";
  check_refused(read(header + row + "90\n"), "call it \"duration (min)\"");
  check_refused(read(header + row + "1.5\n"), "call it \"duration (h)\"");
  check_refused(read(header + row + "5400000\n"), "call it \"duration (ms)\"");
  CHECK(jobs_of(header + row + "5400\n" + row + "5390\n" + row + "90\nb,2027-03-01,running,5\n").size() == 4);
  CHECK(summary_of("name,start,end,duration (s)\n" + row + "90\n") == "a 0 1x1 1024 90/0\n");

  check_refused(read("submitted,runtime\n20270301,1h\n20270401,1h\n"), "could mean a date or seconds");
  check_refused(read("submitted,runtime,due\n2027-03-01,1h,20270401\n"), "could mean a date or seconds");
  CHECK(jobs_of("submitted (s),runtime\n20270301,1h\n20270401,1h\n").at(1).arrival == Time{100s});
  CHECK(jobs_of("submitted,runtime\n20270300,1h\n20270301,1h\n").at(1).arrival == Time{1s});
}

TEST_CASE("numbers and dates") {
  for (const char* text :
       {"1234567.5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "1'234'567.5", "+1.2345675E6"})
    CHECK_MESSAGE(read_number(text).value_or(0) == 1234567.5, text);
  for (const char* text : {"", "1,23,4", "inf", "0x10", "1.2.3", "12 34"})
    CHECK_FALSE_MESSAGE(read_number(text), text);
  const Time noon = std::chrono::sys_days(std::chrono::year(2027) / 2 / 1) + 12h;
  for (const char* text :
       {"2027/2/1 12:00", "01/02/27 12:00 PM", "1-Feb-27 12:00", "Mon, 1 February 2027 07:00:00 -0500"})
    CHECK_MESSAGE(read_date(text, DateOrder::day_first).value_or(Time{}) == noon, text);
  for (const char* text : {"2027-02-30", "2027-02-01 25:00", "2027-02-01 12:00 CET", "1-00:00:00"})
    CHECK_FALSE_MESSAGE(read_date(text, DateOrder::day_first), text);
}

TEST_CASE("job files, alone or in a folder") {
  const TempDir dir;
  dir.write(
      "a.toml",
      "name = 'a'\ndeadline = '2h'\n[[task]]\nname = 'x'\ncount = 2\nimage = 'i'\ncores = 2\nmax_cores = 8\n"
      "runtime = '10m'\n[[link]]\nbetween = ['x', 'x']\ntraffic = '1Gbit/s'\n");
  dir.write("b.toml", "name = 'b'\n[[task]]\nimage = 'i'\nmemory = '64MiB'\n");
  const auto jobs = must(prepare(must(read_input(dir.path())), {}, 1)).workload->jobs;
  CHECK(summary(jobs) == "a 0 2x2 1024 600/600\nb 0 1x1 64 3600/0\n");
  CHECK(jobs.at(0).deadline == Time{2h});
  CHECK(jobs.at(0).tasks[0].ceiling == 8_cores);
  CHECK(jobs.at(0).links == std::vector<Link>{{0, 0, {1'000'000'000}}});
  dir.write("notes", "Two jobs.\n");
  dir.write(".old.toml", "");
  const Input input = must(read_input(dir.path()));
  CHECK(input.skipped ==
        Skipped{
            {fmt::format("it is the whole of {}/notes, which holds no jobs", dir.path().native()), {1, 1}}});
  CHECK(assumes(must(prepare(input, {}, 1)), "not read: \".old.toml\""));
  dir.write("c.toml", "name = 'c'\n[[tasks]]\nimage = 'i'\n");
  check_refused(read_input(dir.path()), "c.toml:2");
  dir.write("c.toml", "[[task]]\nimage = 'i'\ncores = 'many'\n");
  check_refused(read_input(dir.path()), "c.toml:3");
}

TEST_CASE("the first version of a history stays readable") {
  const std::string history = R"({"format":"wattle-history","version":1,"hosts":[
{"name":"ash","cores":8.0,"memory_bytes":8589934592,"networks":"lab","idle_watts":60.0,"cpu_watts":120.0,"boot_seconds":45.0}],"jobs":[
{"id":2,"name":"caf\u00e9","kind":"batch","submitted":"2027-01-05T08:01:00Z","deadline":"2027-01-05T09:00:00Z","tasks":[
 {"cores":1,"memory_bytes":1048576,"run_seconds":null,"cpu_seconds":0},
 {"cores":1,"memory_bytes":1048576,"estimate_seconds":50,"run_seconds":20,"cpu_seconds":60},
 {"cores":2,"memory_bytes":1048576,"run_seconds":20,"cpu_seconds":4}],"links":[[0,1,5],[1,2,7]]},
{"id":1,"name":"web","kind":"service","submitted":"2027-01-05T08:00:00Z","deadline":null,"tasks":[
 {"cores":2,"memory_bytes":1048576,"run_seconds":100,"cpu_seconds":50}],"links":[]}]})";
  const Study study = study_of(history);
  const auto& jobs = study.workload->jobs;
  CHECK(summary(jobs) == "web 0 1x2 1 100/0\ncafé 60 1x1 1 60/50\ncafé 60 1x2 1 20/0\n");
  CHECK(jobs.at(0).tasks[0].program.demand->levels == std::vector{0.5_cores});
  CHECK(jobs.at(1).tasks[0].program.max_cores == 3_cores);
  CHECK(jobs.at(1).links == std::vector<Link>{{0, 1, {7}}});
  CHECK(jobs.at(1).deadline == Time{1h});
  CHECK(study.fleet.hosts == std::vector<FleetHost>{{0, "lab"}});
  CHECK(study.fleet.type_of(0).power.at(1) == Watts{180});
  CHECK(study.fleet.type_of(0).boot.time == 45s);
  CHECK(must(read(history)).skipped == Skipped{{"it is a task that never ran", {1, 4}}});
  check_refused(read(R"({"format":"wattle-history","version":2})"), "a newer wattle");
}

TEST_CASE("a frugal host of a history draws less when off than when idle") {
  const Study study = study_of(R"({"format":"wattle-history","version":1,"hosts":[
{"name":"ash","cores":8,"memory_bytes":8589934592,"idle_watts":60,"cpu_watts":120},
{"name":"elm","cores":4,"memory_bytes":8589934592,"idle_watts":4,"cpu_watts":20}],"jobs":[
{"submitted":"2027-01-05T08:00:00Z","tasks":[{"cores":1,"run_seconds":20}]}]})");
  CHECK(study.fleet.type_of(0).off == Watts{8});
  CHECK(study.fleet.type_of(1).off == Watts{3});
  CHECK(assumes(study, "at most 8 W when off"));
}

TEST_CASE("what cannot be read is refused with its cause") {
  const std::string packed = through("gzip <$1", alibaba);
  const std::pair<std::string, const char*> rows[] = {
      {"", "it is empty"},
      {"Dear diary,\n42\n", "none of the known formats; give a scenario (JSON), an SWF log"},
      {"{\"name\": 1}", "neither a scenario nor a history"},
      {std::string("SQLite format 3\0\x10", 17), "wattle history | wattle simulate -"},
      {"PK\x03\x04", "save the sheet as CSV"},
      {"JobID|JobName|AllocCPUS|State\n1|a|1|COMPLETED\n", "sacct --allusers"},
      {"[[hosts]]\ncores = 4\n", "give it as --cluster"},
      {"m_1,0,2,1,96,100,USING\n", "lists machines and holds no jobs; give it as --cluster"},
      {"5,5,1,1,1,Waiting,,\n", "line 1 is skipped since it did not run to its end"},
      {alibaba + std::string(2'000'000, 'x'), "line 3 is longer"},
      {packed.substr(0, packed.size() - 12), "cut short"},
      {packed.substr(0, packed.size() - 1), "cut short"},
      {"arrival,runtime\n0,\"1,234\"\n",
       "line 2: \"1,234\" in column \"runtime\" could mean thousands or a fraction"},
      {"arrival;runtime\n0;1.234\n", "could mean thousands"},
      {"arrival,runtime\n01/02/2027,5\n", "could mean the day first or the month first"},
      {"arrival,runtime\n0,1:30\n", "could mean hours and minutes"},
      {"arrival,runtime\n46392.3541667,5\n", "a spreadsheet's day numbers"},
      {"arrival,runtime\n2027-01-05,5\n7,5\n", "some of its times are dates"},
      {"arrival,runtime,memory\n0,5,4096\n", "name the unit in the header"},
      {"arrival,runtime,deadline\n100,5,60\n", "call the column \"due in\""},
      {"arrival,runtime,Runtime\n0,5,6\n", "two of its columns"},
      {"name,runtime\n\"a,5\nb,6\n", "line 2 opens a quote"}};
  for (const auto& [content, part] : rows) check_refused(read(content), part);
  check_refused(read_input("/nonexistent/log"), "check the path");
}

TEST_CASE("every row of the published logs is accounted for") {
  const auto traces = source_dir() / "../shared/data/traces";
  if (!std::filesystem::exists(traces)) return skip_aloud("the published traces are not here");
  const std::pair<const char*, std::uint64_t> logs[] = {
      {"alibaba2017/batch_task.csv.gz", 80'553},
      {"alibaba2018/batch_task_selected_jobs.csv.gz", 38'169},
      {"swf/NASA-iPSC-1993-3.1-cln.swf.gz", 18'239},
      {"swf/LCG-2005-first4days.swf.gz", 64'713},
      {"swf/RICC-2010-2-first30days.swf.gz", 38'920},
      {"slurm/sacct-phillips.log.gz", 4285},
      {"planetlab/20110306.tar.gz", 898},
      {"bitbrains/rnd-2013-7-22vms-first7days.tar.gz", 22}};
  for (const auto& log : logs) {
    const Input input = must(read_input(traces / log.first));
    const Study study = must(prepare(input, {.hosts = 100}, 1));
    CHECK_MESSAGE(study.workload->jobs.size() + input.skipped_rows() == log.second, log.first);
    CHECK_MESSAGE(study.warnings.empty(), log.first);
  }
  CHECK(must(read_cluster_file(traces / "alibaba2018/machine_meta.csv.gz")).fleet.hosts.size() == 4034);
  CHECK(must(read_cluster_file(traces / "google2011/machine_events-part-00000-of-00001.csv.gz"))
            .fleet.hosts.size() == 12'583);
}

}  // namespace
TEST_CASE("a log's GPUs count if the fleet has any, and a wide job is split over hosts") {
  const std::string log =
      "JobID|Submit|Elapsed|AllocTRES\n1|2027-01-01T00:00:00|00:10:00|cpu=8,gres/gpu:a100=6,gres/gpu=6\n";
  CHECK(jobs_of(log).at(0).tasks.at(0).program.gpus == 0);
  CHECK(assumes(study_of(log), "No host has a free GPU"));

  const TempDir folder;
  const std::string hosts =
      "[[hosts]]\ncount = 2\ncores = 8\nmemory = '64GiB'\nidle = 100\npeak = 200\ngpus = 4\n";
  check_refused(sim::read_cluster_file(folder.write("a.toml", hosts)), "gpu_power");
  const sim::Fleet fleet =
      must(sim::read_cluster_file(folder.write("a.toml", hosts + "gpu_power = 250\ngpus_in_outside_use = 1")))
          .fleet;
  const std::vector<sim::WorkloadTask> pieces = jobs_of(log, {.fleet = fleet}).at(0).tasks;
  REQUIRE(pieces.size() == 2);
  for (const sim::WorkloadTask& piece : pieces) CHECK(piece.program.gpus == 3);
}

}  // namespace wattle::test
