#include "train/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "train/own_log.hpp"

namespace wattle::train {
namespace {

using models::AgentNetwork;
using models::QmixDesign;
using models::Tensor;
using models::TensorFile;

/// Each is stored as one tensor for the whole buffer, and one with the length that each episode has of it.
constexpr std::array<std::pair<const char*, std::vector<float> Experience::*>, 6> replay_columns{{
    {"replay.observations", &Experience::observations},
    {"replay.actions", &Experience::actions},
    {"replay.containers", &Experience::containers},
    {"replay.row_counts", &Experience::row_counts},
    {"replay.rewards", &Experience::rewards},
    {"replay.discounts", &Experience::discounts},
}};

template <class State>
auto parameter_sets(State& state) {
  return std::array{std::pair("online.", &state.online), std::pair("target.", &state.target),
                    std::pair("adam_mean.", &state.optimiser.mean),
                    std::pair("adam_square.", &state.optimiser.square)};
}

Tensor list_of(std::vector<float> values) { return {{std::ssize(values)}, std::move(values)}; }

bool all_within(const std::vector<float>& values, float least, float most) {
  return std::ranges::all_of(values, [&](float value) { return value >= least && value <= most; });
}

bool is_whole(const Experience& episode) {
  const std::size_t rows = episode.actions.size();
  if (rows == 0 || !all_within(episode.row_counts, 1, static_cast<float>(rows))) return false;
  std::size_t counted = 0;
  for (const float count : episode.row_counts) counted += static_cast<std::size_t>(count);
  return counted == rows && episode.containers.size() == rows &&
         episode.observations.size() == rows * AgentNetwork::inputs &&
         all_within(episode.actions, 0, AgentNetwork::actions - 1) &&
         episode.rewards.size() <= episode.row_counts.size() &&
         episode.discounts.size() == episode.rewards.size();
}

bool read_replay(TensorFile& file, std::deque<Experience>& replay) {
  for (const auto& [name, column] : replay_columns) {
    std::span<const float> rest = file.tensors[name].values;
    const std::vector<float>& lengths = file.tensors[std::string(name) + ".lengths"].values;
    if (std::ssize(lengths) > most_episodes) return false;
    replay.resize(lengths.size());
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] < 0 || static_cast<double>(lengths[i]) > static_cast<double>(rest.size())) return false;
      const auto own = rest.first(static_cast<std::size_t>(lengths[i]));
      (replay[i].*column).assign(own.begin(), own.end());
      rest = rest.subspan(own.size());
    }
  }
  return std::ranges::all_of(replay, is_whole);
}

void upgrade_from_version_1(TensorFile& file) {
  for (auto& entry : file.tensors) models::widen_from_version_1(entry.second);
  Tensor& observations = file.tensors["replay.observations"];
  observations = list_of(models::widened_from_version_1(observations.values));
  for (float& length : file.tensors["replay.observations.lengths"].values)
    length = length / models::inputs_of_version_1 * AgentNetwork::inputs;
}

bool read_state(TensorFile& file, const Settings& settings, TrainingState& state) {
  for (const auto& [prefix, parameters] : parameter_sets(state)) {
    for (auto& [name, tensor] : *parameters) {
      Tensor& stored = file.tensors[prefix + name];
      if (stored.shape != tensor.shape) return false;
      tensor = std::move(stored);
    }
  }
  const std::vector<float>& done = file.tensors["episodes_done"].values;
  const std::vector<float>& loss = file.tensors["loss"].values;
  if (done.size() != 1 || loss.size() != 1 || !all_within(done, 0, static_cast<float>(settings.episodes)))
    return false;
  state.episodes_done = static_cast<int>(done.front());
  state.loss = loss.front();
  return read_replay(file, state.replay);
}

}  // namespace

Result<TensorFile> read_checkpoint(std::string_view bytes, const models::FileKind& kind,
                                   const std::string& flags) {
  auto file = read_safetensors(bytes, kind);
  if (!file || file->note("flags") == flags) return file;
  return fail("the checkpoint is of another run", fmt::format("that had the flags {:?}", file->note("flags")),
              "give the same flags and files, or remove the checkpoint to start afresh");
}

tl::unexpected<Error> damaged_checkpoint() {
  return fail("the checkpoint is damaged", "its tensors do not fit together", "remove it to start afresh");
}

std::string as_flags(const Settings& settings) {
  const std::string tuning = settings.log
                                 ? fmt::format(" {} --from {:016x}", settings.log->provenance().flags,
                                               fingerprint(settings.from->tensors()))
                                 : "";
  return fmt::format(
      "--seed {} --episodes {} --learning-rate {} --reward {} --observation {} --actions {}{}", settings.seed,
      settings.episodes, settings.learning_rate, settings.reward == Reward::shaped ? "shaped" : "published",
      settings.design.observation == QmixDesign::Observation::extended ? "extended" : "published",
      settings.design.actions == QmixDesign::Actions::levels ? "levels" : "steps", tuning);
}

std::string save_checkpoint(const TrainingState& state, const Settings& settings) {
  TensorFile file{.metadata = {{"flags", as_flags(settings)}}};
  file.tensors["episodes_done"] = list_of({static_cast<float>(state.episodes_done)});
  file.tensors["loss"] = list_of({state.loss});
  for (const auto& [prefix, parameters] : parameter_sets(state))
    for (const auto& [name, tensor] : *parameters) file.tensors[prefix + name] = tensor;

  for (const auto& [name, column] : replay_columns) {
    std::vector<float> values;
    std::vector<float> lengths;
    for (const Experience& episode : state.replay) {
      values.insert(values.end(), (episode.*column).begin(), (episode.*column).end());
      lengths.push_back(static_cast<float>((episode.*column).size()));
    }
    file.tensors[name] = list_of(std::move(values));
    file.tensors[std::string(name) + ".lengths"] = list_of(std::move(lengths));
  }
  return write_safetensors(file, qmix_checkpoint);
}

Result<TrainingState> load_checkpoint(std::string_view bytes, const Settings& settings) {
  auto file = read_checkpoint(bytes, qmix_checkpoint, as_flags(settings));
  if (!file) return fail(file.error());
  if (file->version == 1) upgrade_from_version_1(*file);
  TrainingState state = initial_state(settings);
  if (!read_state(*file, settings, state)) return damaged_checkpoint();
  return state;
}

}  // namespace wattle::train
