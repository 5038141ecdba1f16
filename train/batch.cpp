#include "train/batch.hpp"

#include <algorithm>
#include <map>

namespace wattle::train {
namespace {

template <class T>
void append(std::vector<T>& to, const std::vector<float>& more) {
  for (const float value : more) to.push_back(static_cast<T>(value));
}

}  // namespace

Batch::Batch(std::span<const Experience* const> episodes) {
  std::vector<std::vector<std::int64_t>> lives;
  for (const Experience* episode : episodes) {
    std::map<float, std::vector<std::int64_t>> rows_of;
    auto row = std::ssize(actions);
    for (const float container : episode->containers) rows_of[container].push_back(row++);
    for (auto& entry : rows_of) lives.push_back(std::move(entry.second));

    const auto last_step = std::ssize(row_counts) + std::ssize(episode->row_counts) - 1;
    for (std::size_t i = 0; i < episode->row_counts.size(); ++i) {
      const auto step = std::ssize(row_counts);
      row_counts.push_back(episode->row_counts[i]);
      step_of_row.insert(step_of_row.end(), static_cast<std::size_t>(row_counts.back()), step);
      if (i >= episode->rewards.size()) continue;
      steps.push_back(step);
      next_steps.push_back(std::min(step + 1, last_step));  // The last one's discount is zero.
    }
    observations.insert(observations.end(), episode->observations.begin(), episode->observations.end());
    append(actions, episode->actions);
    append(rewards, episode->rewards);
    append(discounts, episode->discounts);
  }

  std::ranges::stable_sort(lives, std::greater(), [](const auto& life) { return life.size(); });
  for (std::size_t age = 0; age < lives.front().size(); ++age) {
    std::size_t alive = 0;
    for (; alive < lives.size() && age < lives[alive].size(); ++alive)
      rows_by_age.push_back(lives[alive][age]);
    containers_at_age.push_back(static_cast<std::int64_t>(alive));
  }
}

}  // namespace wattle::train
