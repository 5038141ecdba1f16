#include "train/course.hpp"

#include <algorithm>
#include <numeric>

#include "train/checkpoint.hpp"

namespace wattle::train {

Findings::Figure Findings::mean_of(std::string name, std::vector<double> parts) {
  const double mean = std::accumulate(parts.begin(), parts.end(), 0.0) / static_cast<double>(parts.size());
  return {std::move(name), mean, std::move(parts)};
}

void Findings::name_rival() {
  const auto rank = [](const Entrant& one) {
    return std::pair(one.figures[0].value, one.name.starts_with("new"));
  };
  if (const Entrant& best = *std::ranges::min_element(entrants, {}, rank); !rank(best).second)
    rival = best.name;
}

std::string save_checkpoint(Course& course, const std::string& flags, int rounds_done) {
  models::TensorFile file{.metadata = {{"flags", flags}}};
  file.tensors["rounds_done"] = {{1}, {static_cast<float>(rounds_done)}};
  // One tensor for each part: the header has no room for the thousands of six graph networks.
  for (const auto& [part, parameters] : course.state()) {
    models::Tensor& all = file.tensors[part];
    for (const auto& entry : *parameters)
      std::ranges::copy(entry.second.values, std::back_inserter(all.values));
    all.shape = {std::ssize(all.values)};
  }
  return write_safetensors(file, course_checkpoint);
}

Result<int> load_checkpoint(std::string_view bytes, Course& course, const std::string& flags) {
  auto file = read_checkpoint(bytes, course_checkpoint, flags);
  if (!file) return fail(file.error());
  for (const auto& [part, parameters] : course.state()) {
    std::span<const float> rest = file->tensors[part].values;
    for (auto& [name, tensor] : *parameters) {
      if (rest.size() < tensor.values.size()) return damaged_checkpoint();
      std::ranges::copy(rest.first(tensor.values.size()), tensor.values.begin());
      rest = rest.subspan(tensor.values.size());
    }
    if (!rest.empty()) return damaged_checkpoint();
  }
  const std::vector<float>& done = file->tensors["rounds_done"].values;
  if (done.size() != 1 || done[0] < 0 || done[0] > most_episodes) return damaged_checkpoint();
  return static_cast<int>(done[0]);
}

}  // namespace wattle::train
