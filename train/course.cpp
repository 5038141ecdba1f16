#include "train/course.hpp"

#include <algorithm>
#include <numeric>

#include "train/checkpoint.hpp"

namespace wattle::train {

Findings::Figure Findings::mean_of(std::string name, std::vector<double> parts) {
  const double mean = std::accumulate(parts.begin(), parts.end(), 0.0) / static_cast<double>(parts.size());
  return {std::move(name), mean, std::move(parts)};
}

std::string save_checkpoint(Course& course, const std::string& flags, int rounds_done) {
  models::TensorFile file{.metadata = {{"flags", flags}}};
  file.tensors["rounds_done"] = {{1}, {static_cast<float>(rounds_done)}};
  for (const auto& [prefix, parameters] : course.state())
    for (const auto& [name, tensor] : *parameters) file.tensors[prefix + name] = tensor;
  return write_safetensors(file, course_checkpoint);
}

Result<int> load_checkpoint(std::string_view bytes, Course& course, const std::string& flags) {
  auto file = read_checkpoint(bytes, course_checkpoint, flags);
  if (!file) return fail(file.error());
  for (const auto& [prefix, parameters] : course.state())
    if (!take_parameters(*file, prefix, *parameters)) return damaged_checkpoint();
  const std::vector<float>& done = file->tensors["rounds_done"].values;
  if (done.size() != 1 || done[0] < 0 || done[0] > most_episodes) return damaged_checkpoint();
  return static_cast<int>(done[0]);
}

}  // namespace wattle::train
