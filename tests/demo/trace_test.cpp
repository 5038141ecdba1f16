#include "sim/traces/trace.hpp"

#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace sim;

namespace {

struct Read {
  std::vector<TraceTask> tasks;
  Result<TraceSummary> summary;
};

Read read_path(const std::filesystem::path& path) {
  Read read;
  read.summary = read_trace(path, [&](const TraceTask& task) {
    read.tasks.push_back(task);
    return Result<>{};
  });
  return read;
}

Read read(const std::string& content) {
  const TempDir dir;
  return read_path(dir.write("log", content));
}

std::string gzipped(const std::string& content) {
  const TempDir dir;
  return must(platform::run({.argv = {"gzip", "--stdout", dir.write("log", content)}})).out;
}

const std::string clean = "90,150,2,7,40,Terminated,50,0.015\n10,10,1,3,1,Terminated,100,\n";

}  // namespace

TEST_CASE("a log reads the same however it was saved") {
  const std::string header =
      ",Job ID,task_id,create_timestamp,modify_timestamp,instance_num,plan_cpu,plan_mem,status\n";
  const std::vector<TraceTask> expected{{"2", Time{90s}, 60s, 40, 0.5_cores, 0.015},
                                        {"1", Time{10s}, 0s, 1, 1_cores}};
  for (const std::string& saved : std::initializer_list<std::string>{
           clean, gzipped(clean), "\ufeff90,150,2,7,40,Terminated,50,0.015\r\n\r\n10,10,1,3,1,Terminated,100",
           "90;150;2;7;40;TERMINATED;50,0;0,015\r;;;;;;;\r10;10;1;3;1;terminated;100;;;\r",
           "Jobs\n\n\"90\"\t150\t2\t7\t40.0\t Terminated \t50\t1.5e-2\n10\t10\t1\t3\t1\tTerminated\t100\t\n",
           header + "0,2,7,90,150,40,50,0.015,Terminated\n1,1,3,10,10,1,100,,Terminated\n"}) {
    CAPTURE(saved);
    CHECK(read(saved).tasks == expected);
  }
}

TEST_CASE("every row that is skipped is counted by its reason") {
  const TraceSummary summary = must(read(clean + R"(5,0,3,1,1,Running,50,0.01
5,9,3,2,1,Waiting,,
5,9,3,3,1,Terminated,,
-5,9,3,4,1,Terminated,50,0.01
5,0,3,5,1,Terminated,50,0.01
5,nan,3,6,1,Terminated,50,0.01
5,1e300,3,7,1,Terminated,50,0.01
"1,234",2000,3,8,1,Terminated,50,0.01
5,9,3,9,0,Terminated,50,0.01
1.000,2000,3,10,1,Terminated,50,0.01
5,9,3
)")
                                        .summary);
  CHECK(summary.tasks == 2);
  CHECK(summary.skipped_rows() == 11);
  CHECK(summary.skipped ==
        std::map<std::string, SkippedRows>{{"it did not run to its end within the log", {2, 3}},
                                           {"it has no CPU request", {1, 5}},
                                           {"it began before the log", {1, 6}},
                                           {"it ends before it starts", {1, 7}},
                                           {"a number in it is unreadable or out of range", {5, 8}},
                                           {"it is a title, a header or a damaged row", {1, 13}}});
}

TEST_CASE("what cannot be read is refused with its cause") {
  const std::string packed = gzipped(clean);
  const std::pair<std::string, const char*> rows[] = {
      {"", "it is empty"},
      {"1 0 -1 60 4 -1 -1 4 60 -1 1 1 1 -1 1 1 -1 -1\n", "none of its first"},
      {"M1,1,j_1,1,Terminated,10,20,100,0.3\n", "none of its first"},
      {std::string("\xff\xfe"
                   "9\0"
                   "0\0",
                   6),
       "UTF-16"},
      {clean + std::string(100'000, 'x'), "line 3 is longer"},
      {packed.substr(0, packed.size() - 12), "cut short"}};
  for (const auto& row : rows) {
    const Read result = read(row.first);
    REQUIRE_FALSE_MESSAGE(result.summary, row.second);
    CHECK_MESSAGE(contains(result.summary.error().cause, row.second), result.summary.error().cause);
  }
  CHECK(contains(read_path(source_dir()).summary.error().cause, "directory"));
}

TEST_CASE("every row of Alibaba's published log is accounted for") {
  const auto log = source_dir() / "../shared/data/traces/alibaba2017/batch_task.csv.gz";
  if (!std::filesystem::exists(log)) return skip_aloud("Alibaba's 2017 log is not here");
  const TraceSummary summary = must(read_path(log).summary);
  CHECK(summary.tasks + summary.skipped_rows() == 80'553);
  CHECK(summary.skipped.at("it did not run to its end within the log").count == 80'553 - 67'013);
}

}  // namespace wattle::test
