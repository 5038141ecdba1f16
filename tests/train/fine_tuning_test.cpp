#include <fmt/core.h>

#include "tests/support/weights.hpp"
#include "tests/train/shell.hpp"
#include "train/own_log.hpp"
#include "train/trainer.hpp"

namespace wattle::train {
namespace {

using test::contains;
using test::must;

/// Forty jobs, an hour apart. Each runs alone and speeds up in proportion, so the greatest claim is the best.
/// The first 28 take 600 s, and the others 900 s.
struct Logged : Shell {
  Logged() {
    std::string log = "arrival,runtime,cores,max cores,parallel\n";
    for (int job = 0; job < 40; ++job) log += fmt::format("{},{},2,32,1\n", job * 3600, job < 28 ? 600 : 900);
    folder.write("log.csv", log);
    folder.write("timid", save_weights(*test::always_taking(0)));
    folder.write("bold", save_weights(*test::always_taking(models::AgentNetwork::actions - 1)));
  }

  [[nodiscard]] platform::Exit tune(const std::string& flags) const {
    return run("$train qmix --log log.csv --episodes 8 " + flags);
  }
};

TEST_CASE_FIXTURE(Logged, "fine-tuning learns from the earlier jobs alone, and tests on the later ones") {
  const OwnLog log = must(LogStudy::read({.path = folder / "log.csv"}, 1).and_then(OwnLog::from));
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random{seed};
    const sim::Episode episode = log.episode(random);
    CHECK(has_room_to_grow(episode));
    CHECK(std::ranges::all_of(episode.tasks, [](const auto& task) { return task.program.runtime == 600s; }));
  }
  const std::vector<sim::WorkloadJob>& later = log.trial().workload->jobs;
  REQUIRE(later.size() == 12);
  CHECK(later.front().arrival == Time{});
  CHECK(later.front().tasks.front().program.runtime == 900s);
}

TEST_CASE_FIXTURE(Logged, "the weights stand still until their new mixer has caught up") {
  const Settings settings{.episodes = 40,
                          .log = std::make_shared<OwnLog>(
                              must(LogStudy::read({.path = folder / "log.csv"}, 1).and_then(OwnLog::from))),
                          .from = must(models::shipped_weights())};
  TrainingState state = initial_state(settings);
  const Parameters first = state.online;
  while (state.episodes_done < 9) train_one_episode(state, settings);
  CHECK(agent_network_of(state.online, {})->tensors() == settings.from->tensors());
  CHECK(state.online != first);
  train_one_episode(state, settings);
  CHECK(agent_network_of(state.online, {})->tensors() != settings.from->tensors());
}

TEST_CASE_FIXTURE(Logged, "weights that test worse do not replace better ones, unless they are forced to") {
  const std::string bold = bytes_of("bold");
  const platform::Exit refused = tune("--from timid -o bold --json");
  CHECK(refused.code == 1);
  CHECK(contains(refused.err, "the new weights test worse"));
  CHECK(contains(refused.out, R"("accepted": false)"));
  CHECK((bytes_of("bold") == bold));
  CHECK(run("ls").out == "bold\nbold.rejected\nlog.csv\ntimid\n");

  CHECK(contains(tune("--from bold.rejected -o bold").out, "bold.rejected.2"));

  CHECK(tune("--from timid -o bold --force").succeeded());
  CHECK((bytes_of("bold") == bytes_of("bold.rejected")));
}

TEST_CASE_FIXTURE(Logged, "weights that test no worse take the place of the old ones") {
  const std::string timid = bytes_of("timid");
  const platform::Exit exit = tune("--from bold -o timid");
  CHECK_MESSAGE(exit.succeeded(), exit.err);
  CHECK(contains(exit.out, "12 later jobs"));
  CHECK(contains(exit.out, "present weights"));
  CHECK((bytes_of("timid") != timid));
}

TEST_CASE_FIXTURE(Logged, "a log that cannot tell weights apart leaves the test to generated workloads") {
  folder.write("weights", std::string(models::embedded_qmix_weights()));
  const platform::Exit exit =
      run("sed 's/,900,2,32,/,900,2,2,/' log.csv | $train qmix --log - --episodes 1 --from timid -o weights");
  CHECK(exit.code == 1);
  CHECK(contains(exit.out, "on generated workloads"));
  CHECK((bytes_of("weights") == models::embedded_qmix_weights()));
}

TEST_CASE_FIXTURE(Logged, "fine-tuning resumes to the same bytes, and only with the same log and weights") {
  REQUIRE(tune("--force -o whole").succeeded());
  REQUIRE(tune("--force -o parts --stop-after 5").succeeded());
  for (const char* other : {"--from bold", "--hosts 3"})
    CHECK(contains(tune("-o parts " + std::string(other)).err, "of another run"));
  CHECK(
      contains(run("head -n 39 log.csv | $train qmix --log - --episodes 8 -o parts").err, "of another run"));
  REQUIRE(tune("--force -o parts").succeeded());
  CHECK((bytes_of("parts") == bytes_of("whole")));
}

TEST_CASE_FIXTURE(Logged, "a log that cannot teach anything is refused with the cure") {
  CHECK(contains(run("head log.csv | $train qmix --log - -o w").err, "at least 20"));
  const std::string rigid = "cut -d, -f1-3 log.csv | $train qmix --log - -o w --episodes 2 --force";
  CHECK(contains(run(rigid).err, "--headroom"));
  CHECK(run(rigid + " --headroom 4 --parallel 0").succeeded());
}

}  // namespace
}  // namespace wattle::train
