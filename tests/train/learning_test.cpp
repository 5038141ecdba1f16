#include <algorithm>

#include "tests/support/check.hpp"
#include "tests/support/weights.hpp"
#include "train/checkpoint.hpp"
#include "train/curriculum.hpp"
#include "train/evaluation.hpp"
#include "train/reward.hpp"

namespace wattle::train {
namespace {

using test::must;

TEST_CASE("the shipped weights close 90% of the gap on each held-out workload") {
  for (const Workload& workload : held_out_workloads) {
    INFO(workload.name);
    const auto scores =
        evaluate(workload, must(models::shipped_weights()), {.episodes = 40, .untrained_networks = 3});
    const auto of = [&](const char* policy) { return *std::ranges::find(scores, policy, &Score::policy); };
    const Joules best_rule = std::min(of("uncapped").energy, of("water-fill").energy);
    REQUIRE(best_rule < of("none").energy * 0.9);

    const double closed = (of("none").energy - of("qmix").energy) / (of("none").energy - best_rule);
    CHECK(closed >= 0.9);
    CHECK(of("qmix").gap_closed == closed);
    CHECK(of("qmix").late_share <= of("none").late_share);
    CHECK(of("qmix").energy < of("untrained").energy);
    if (workload.name == "realistic") CHECK(of("qmix").energy < of("always-add").energy);
  }
}

TEST_CASE("training sees tiny and huge hosts, but none of the evaluation's") {
  std::vector<Cores> sizes;
  std::size_t most_tasks = 0;
  int with_services = 0;
  for (std::uint64_t i = 0; i < 2000; ++i) {
    Random random = random_for(Purpose::training, 1, i);
    const sim::Episode episode = training_episode(random);
    sizes.push_back(episode.capacity.cores);
    most_tasks = std::max(most_tasks, episode.tasks.size());
    with_services += episode.tasks.front().is_service() ? 1 : 0;
  }
  CHECK(std::ranges::min(sizes) < 0.55_cores);
  CHECK(std::ranges::max(sizes) > 240_cores);
  CHECK(most_tasks >= 200);
  CHECK(with_services > 100);
  for (const Workload& workload : held_out_workloads) {
    for (std::uint64_t i = 0; i < 20; ++i) {
      Random random{i};
      CHECK(std::ranges::count(sizes, workload.make_episode(random).capacity.cores) == 0);
    }
  }
}

TEST_CASE("the ideal energy is that of the best common end") {
  sim::Episode episode{
      .capacity = {.cores = 8_cores, .memory = 8_GiB}, .curve = {{100}, {80}, {40}}, .tasks = {{}}};
  double expected = 0;
  SUBCASE("the whole host, for 100 s at 220 W") { expected = 22'000; }
  SUBCASE("the owner's ceiling, for 200 s at 150 W") {
    episode.tasks[0].spec.max_cores = 4_cores;
    expected = 30'000;
  }
  SUBCASE("half the host if the curve is steep, for 200 s at 240 W") {
    episode.curve.cpu_squared = {400};
    expected = 48'000;
  }
  sim::Machine machine(episode.capacity, {episode.curve});
  machine.start(AttemptId{0}, {.runtime = 800s, .max_cores = 8_cores}, 1_cores, {});
  CHECK(ideal_energy_to_finish(episode, machine, std::array{AttemptId{0}}).value ==
        doctest::Approx(expected));
}

TEST_CASE("the published reward discounts a saving for lateness, but not a loss") {
  const sim::EpisodeResult unscaled{.energy = {100}};
  CHECK(published_reward({.energy = {60}, .finished = 4, .late = 1}, unscaled) == doctest::Approx(0.3));
  CHECK(published_reward({.energy = {120}, .finished = 4, .late = 1}, unscaled) == doctest::Approx(-0.2));
}

TEST_CASE("a checkpoint of version 1 opens whole, with zeros for the inputs that came later") {
  // The published observation leaves those inputs at zero.
  const Settings settings{.episodes = 10,
                          .design = {.observation = models::QmixDesign::Observation::published}};
  TrainingState state = initial_state(settings);
  for (int i = 0; i < 3; ++i) train_one_episode(state, settings);
  models::TensorFile file = must(read_safetensors(save_checkpoint(state, settings), qmix_checkpoint));
  for (auto& [name, tensor] : file.tensors)
    if (name.ends_with("encode.weight")) tensor = {{tensor.shape[0], 21}, test::narrowed(tensor.values)};
  const std::vector<float> seen = test::narrowed(file.tensors["replay.observations"].values);
  file.tensors["replay.observations"] = {{std::ssize(seen)}, seen};
  for (std::size_t i = 0; i < state.replay.size(); ++i)
    file.tensors["replay.observations.lengths"].values[i] =
        static_cast<float>(state.replay[i].actions.size() * 21);

  TrainingState loaded =
      must(load_checkpoint(write_safetensors(file, {.name = "qmix-checkpoint", .version = 1}), settings));
  CHECK(loaded.episodes_done == 3);
  CHECK(loaded.replay.at(2).observations == state.replay[2].observations);
  CHECK(loaded.optimiser.square == state.optimiser.square);
  CHECK(test::narrowed(loaded.online["mixer.encode.weight"].values) ==
        test::narrowed(state.online["mixer.encode.weight"].values));
  CHECK(loaded.online["encode.weight"].values[21] == 0);
}

TEST_CASE("a checkpoint whose tensors do not fit together is refused") {
  const Settings settings{.episodes = 10};
  TrainingState state = initial_state(settings);
  for (int i = 0; i < 3; ++i) train_one_episode(state, settings);
  REQUIRE(load_checkpoint(save_checkpoint(state, settings), settings));

  SUBCASE("an unknown action") { state.replay[1].actions[0] = models::AgentNetwork::actions; }
  SUBCASE("a missing row") { state.replay[1].containers.pop_back(); }
  SUBCASE("a missing tensor") { state.target.erase("head.bias"); }
  SUBCASE("more episodes than the run has") { state.episodes_done = 11; }
  const auto loaded = load_checkpoint(save_checkpoint(state, settings), settings);
  REQUIRE_FALSE(loaded);
  CHECK(loaded.error().what == "the checkpoint is damaged");
}

}  // namespace
}  // namespace wattle::train
