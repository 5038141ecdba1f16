#include "tests/train/shell.hpp"
#include "train/checkpoint.hpp"

namespace wattle::train {
namespace {

using test::contains;
using test::must;

TEST_CASE_FIXTURE(Shell, "a resumed run gives the bytes of an uninterrupted one") {
  // Long enough that the pause comes after a target sync.
  const std::string train = "$train qmix --episodes 220 --json ";
  const platform::Exit whole = run(train + "-o whole");
  REQUIRE(whole.succeeded());
  CHECK(whole.err.empty());

  CHECK(contains(run(train + "-o parts --stop-after 207").out, R"("finished": false)"));
  CHECK_FALSE(std::filesystem::exists(folder / "parts"));

  const std::string checkpoint = bytes_of("parts.checkpoint");
  const platform::Exit other = run(train + "-o parts --seed 2");
  CHECK(other.code == 2);
  CHECK(contains(other.err, "--seed 1 --episodes 220"));
  CHECK((bytes_of("parts.checkpoint") == checkpoint));

  CHECK(contains(run(train + "-o parts").out, R"("resumed_at": 207)"));
  CHECK((bytes_of("parts") == bytes_of("whole")));
  CHECK(run("ls").out == "parts\nwhole\n");
}

TEST_CASE_FIXTURE(Shell, "the seed and each ablation change the weights") {
  const auto trained = [&](const std::string& flags) {
    REQUIRE(run("$train qmix --episodes 2 --force -o weights " + flags).succeeded());
    return must(models::load_weights(bytes_of("weights")))->tensors();
  };
  const auto usual = trained("");
  for (const char* flags : {"--seed 2", "--reward published", "--observation published", "--actions steps"})
    CHECK_MESSAGE(trained(flags) != usual, flags);
}

TEST_CASE_FIXTURE(Shell, "Ctrl-C leaves a checkpoint") {
  // The signal is sent once the kernel lists it as caught. Job control keeps the shell from ignoring it.
  const platform::Exit exit = run(R"(set -m; $train qmix -o weights --episodes 1000000 & pid=$!
    until [[ /proc/$pid/exe -ef $train ]] && (( 0x$(sed -n 's/^SigCgt:\s*//p' /proc/$pid/status) & 2 )); do
      sleep 0.1
    done
    kill -INT $pid; wait $pid)");
  CHECK(exit.code == 130);
  CHECK(contains(exit.out, "The same command resumes"));
  CHECK(load_checkpoint(bytes_of("weights.checkpoint"), {.episodes = 1'000'000}));
}

TEST_CASE_FIXTURE(Shell, "evaluate prints every policy") {
  const platform::Exit exit = run("$train evaluate --episodes 1 --untrained 1 --json");
  REQUIRE(exit.succeeded());
  for (const char* key : {"publication", "realistic", "none", "uncapped", "water-fill", "qmix", "always-add",
                          "untrained", "energy_kwh", "gap_closed", "late_share"})
    CHECK_MESSAGE(contains(exit.out, '"' + std::string(key) + "\":"), key);
}

TEST_CASE_FIXTURE(Shell, "bad usage and bad files exit with 2 and say why") {
  folder.write("notes", "these are not weights");
  const std::pair<const char*, const char*> cases[] = {
      {"", "Usage"},
      {"qmix", "--output"},
      {"qmix -o w --episodes 0", "--episodes"},
      {"qmix -o w --seed -1", "--seed"},
      {"qmix -o w --learning-rate nan", "--learning-rate"},
      {"qmix -o w --reward none", "published"},
      {"qmix -o missing/w", "No such file"},
      {"qmix -o w --checkpoint ./w", "the same file"},
      {"qmix -o w --checkpoint notes", "cannot resume from \"notes\""},
      {"qmix -o notes", "--force"},
      {"qmix -o w --headroom 2", "--log"},
      {"qmix -o w --log absent", "absent"},
      {"qmix -o notes --log ./notes", "names an input"},
      {"qmix -o w --log generate:small --from notes", "safetensors header"},
      {"qmix -o w --log generate:small --headroom nan", "--headroom must be"},
      {"evaluate --weights notes", "safetensors header"},
      {"evaluate --weights .", "not a plain file"},
  };
  for (const auto& row : cases) {
    const platform::Exit exit = run("$train " + std::string(row.first));
    CHECK_MESSAGE(exit.code == 2, row.first);
    CHECK_MESSAGE(contains(exit.err, row.second), exit.err);
  }
  CHECK(run("ls; cat notes").out == "notes\nthese are not weights");
}

}  // namespace
}  // namespace wattle::train
