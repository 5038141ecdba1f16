// From `wattle profile`, with the real stress-ng, to the trained network as this machine's meter.

#include <nlohmann/json.hpp>

#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using nlohmann::json;

struct Profiled {
  platform::Exit run(const std::string& script) const {
    return must(platform::run({.argv = {"bash", "-c", "cd \"$0\" && PATH=$1:$PATH && " + script,
                                        folder.path(), build_dir() / "bin"},
                               .deadline = 5min}));
  }
  [[nodiscard]] json json_of(const std::string& script) const {
    const platform::Exit exit = run(script);
    REQUIRE_MESSAGE(exit.succeeded(), exit.out, exit.err);
    return json::parse(exit.out);
  }

  TempDir folder;
};

TEST_CASE_FIXTURE(Profiled, "a profile trains a network, which then stands in for the meter") {
  if (!run("stress-ng --version").succeeded()) return skip_aloud("wattle profile needs stress-ng");
  folder.write("plug.toml", "ebpf = false\nmeter.command = ['echo', '777']");
  const std::string profile =
      "wattle profile --config plug.toml --force --json --runs 4 -d 1s --frame 500ms --temp-path . -o "
      "frames.csv";
  const json recorded = json_of(profile);
  CHECK(recorded.at("frames").get<int>() + recorded.at("frames_without_power").get<int>() == 10);
  CHECK(recorded.at("most_watts").get<double>() == doctest::Approx(777));
  const std::string frames = must(platform::read_file(folder / "frames.csv"));
  for (const char* workload : {",cpu-1,", ",memrate-1,", ",vm-1,", ",iomix-1,"})
    CHECK(contains(frames, workload));
  CHECK(contains(run(profile).err, "name a new file"));

  CHECK(json_of("wattle-train gnn --frames frames.csv --rounds 1 --json -o gnn")
            .at("test")
            .at("all")
            .at("gnn") < 1);
  folder.write("network.toml", "ebpf = false\nmeter = {source = 'model', gnn = 'gnn'}");
  const std::string audit = "wattle audit --config network.toml --duration 1s";
  CHECK(contains(run(audit).out, "by the power network"));
  const json audited = json_of(audit + " --json");
  CHECK(audited.at("total_joules").get<double>() / audited.at("seconds").get<double>() ==
        doctest::Approx(777).epsilon(0.05));
}

TEST_CASE_FIXTURE(Profiled, "a host with no sensor is not profiled") {
  const platform::Exit exit = run("wattle profile --source model -o frames.csv");
  CHECK(exit.code == 1);
  CHECK(contains(exit.err, "no power sensor"));
  CHECK(!std::filesystem::exists(folder / "frames.csv"));
}

}  // namespace
}  // namespace wattle::test
