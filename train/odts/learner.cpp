#include "train/odts/learner.hpp"

#include <algorithm>

#include "models/floats.hpp"

namespace wattle::train {
namespace {

using models::OdtsNetwork;
using models::OdtsOption;
using models::OdtsState;
using models::OdtsStep;

constexpr float discount = 0.9F;
constexpr std::size_t batch_size = 32;
constexpr std::size_t most_replay_steps = 50'000;
/// Waking a host costs its idle draw, which is the reward's unit.
constexpr float reward_for_waking = -1;

OdtsOption waking_for(const OdtsState& state) {
  return {.cores_after = state.task_cores, .memory_after = state.task_memory, .wakes = 1, .added_power = 1};
}

OdtsLearner::State::Network network_of(Parameters parameters) {
  // From zero, the first steps of RMSprop would be ten times too long.
  constexpr float first_square = 1e-4F;
  Parameters square = parameters;
  for (auto& entry : square) std::ranges::fill(entry.second.values, first_square);
  return {std::move(parameters), std::move(square)};
}

}  // namespace

Matrix odts_values(Tape& tape, std::span<const OdtsState> states, std::span<const OdtsOption> options) {
  const Matrix code = tape.layer("encode", Matrix(models::rows_of(states))).tanh();
  const Matrix first =
      tape.layer("from_host", Matrix(models::rows_of(options))) + tape.layer("from_code", code);
  return tape.layer("value", tape.layer("hidden", first.tanh()).tanh());
}

OdtsLearner::State OdtsLearner::State::from(const models::Odts& weights) {
  return {network_of(weights.assignment.tensors()), network_of(weights.migration.tensors())};
}

OdtsLearner::State OdtsLearner::State::untrained(Random random) {
  return {network_of(random_parameters(OdtsNetwork::layout(), random)),
          network_of(random_parameters(OdtsNetwork::layout(), random))};
}

std::shared_ptr<const models::Odts> OdtsLearner::State::weights() const {
  return std::make_shared<const models::Odts>(
      models::Odts{OdtsNetwork(assignment.parameters), OdtsNetwork(migration.parameters)});
}

OdtsLearner::OdtsLearner(State state, Random random)
    : state_(std::move(state)),
      random_(random),
      assignment_{{.steps_per_update = 32, .updates_per_sync = 600, .made_up_share = 0.1},
                  OdtsNetwork(state_.assignment.parameters)},
      migration_{{.steps_per_update = 8, .updates_per_sync = 9, .made_up_share = 0},
                 OdtsNetwork(state_.migration.parameters)} {}

double OdtsLearner::learn(const models::OdtsLessons& lessons, double learning_rate) {
  learn(state_.assignment, assignment_, lessons.assignment, learning_rate);
  learn(state_.migration, migration_, lessons.migration, learning_rate);
  return assignment_.loss + migration_.loss;
}

void OdtsLearner::learn(State::Network& network, Memory& memory, std::span<const OdtsStep> steps,
                        double learning_rate) {
  memory.replay.insert(memory.replay.end(), steps.begin(), steps.end());
  while (memory.replay.size() > most_replay_steps) memory.replay.pop_front();
  if (memory.replay.size() <= batch_size) return;
  for (std::size_t taught = 0; taught < steps.size(); taught += memory.habits.steps_per_update) {
    const Lesson lesson = replay(network.parameters, memory);
    memory.loss = lesson.loss;
    rms_prop(network.parameters, network.square, lesson.gradients, learning_rate);
    if (++memory.updates % memory.habits.updates_per_sync == 0)
      memory.target = OdtsNetwork(network.parameters);
  }
}

Lesson OdtsLearner::replay(const Parameters& parameters, const Memory& memory) {
  std::vector<OdtsState> states;
  std::vector<OdtsOption> options;
  std::vector<float> wanted;
  while (states.size() < batch_size) {
    const std::size_t index = random_.below(memory.replay.size() - 1);
    const OdtsStep& step = memory.replay[index];
    const OdtsStep& next = memory.replay[index + 1];
    // Real steps that wake a host are too rare to learn from.
    const bool is_made_up = random_.chance(memory.habits.made_up_share);
    states.push_back(step.state);
    options.push_back(is_made_up ? waking_for(step.state) : step.chosen);
    wanted.push_back((is_made_up ? reward_for_waking : step.reward) +
                     discount * std::ranges::max(memory.target.values(next.state, next.best)));
  }
  Tape tape(parameters);
  return tape.learn_from(odts_values(tape, states, options).huber_loss(Matrix::column(std::move(wanted))));
}

}  // namespace wattle::train
