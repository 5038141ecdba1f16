// What the simulator and the policies read.

#include "cli/study/experiment_file.hpp"
#include "models/library.hpp"
#include "models/odts.hpp"
#include "models/weights.hpp"
#include "sim/exec/protocol.hpp"
#include "sim/inputs/input.hpp"
#include "tests/fuzz/parsers.hpp"

namespace wattle::fuzz {
namespace {

bool logs(std::string_view bytes) {
  const MemoryFile file(bytes);
  return sim::read_input(file.path()).has_value();
}

bool studies(std::string_view bytes) {
  const MemoryFile file(bytes);
  return any_took(sim::read_cluster_file(file.path()),
                  study::parse_experiment_file(std::string(bytes), "experiment"));
}

bool policy(std::string_view line) {
  return any_took(sim::exec::read_greeting(line), sim::exec::read_placing(line, 1),
                  sim::exec::read_cores(line));
}

bool model(std::string_view bytes) {
  models::Library library;
  return any_took(models::load_weights(bytes), models::read_lessons(bytes), library.load("evolved", bytes),
                  library.load("odts", bytes), library.load("gnn", bytes), library.load("unreal", bytes));
}

}  // namespace

void add_study_parsers(Parsers& parsers) {
  const std::string sacct =
      "JobID|Submit|Elapsed|AllocTRES|Timelimit\n1|2027-01-01T00:00:00|00:10:00|cpu=8,mem=1G,gres/"
      "gpu=1|1-00:00:00\n";
  const std::string table =
      "name;submitted;runtime (min);cores;memory (GB);deadline\na;05.01.2027 "
      "08:00;1,5;2;4;2h\nb;15.01.2027 9:10 am;5;1;1;\n";
  parsers.push_back(
      {"logs",
       logs,
       {"; MaxProcs: 64\n1 100 5 60 4 -1 -1 4 600 2048 1 1 1 -1 1 -1 -1 -1\n", sacct, table,
        "5,90,3,1,1,Terminated,50,0.01\n6,80,3,2,2,Terminated,50,0.01\n",
        R"({"format":"wattle-history","version":1,"hosts":[{"name":"a","cores":8,"memory_bytes":8589934592,"idle_watts":60,"cpu_watts":120}],
"jobs":[{"id":1,"name":"a","kind":"batch","submitted":"2027-01-05T08:01:00Z","tasks":[{"cores":1,"memory_bytes":1048576,"run_seconds":20,"cpu_seconds":20}],"links":[]}]})"}});
  parsers.push_back(
      {"studies",
       studies,
       {"[[hosts]]\nname = 'a'\ncount = 3\ncores = 32\nmemory = '128GiB'\nidle = '120W'\npeak = '280W'\n"}});
  parsers.push_back({"policy", policy, {R"({"hosts":[0]})", R"({"cores":[1.5]})"}});
  parsers.push_back({"model",
                     model,
                     {std::string(models::embedded_evolved()), std::string(models::embedded_qmix_weights()),
                      std::string(models::embedded_gnn())}});
}

}  // namespace wattle::fuzz
