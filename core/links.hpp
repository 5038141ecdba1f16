#pragma once

#include <span>
#include <vector>

#include "core/job.hpp"

namespace wattle {

/// Calls `visit(a, b, traffic)` for each pair of containers that the links stand for. Containers are numbered
/// through all tasks, with each `count` spelled out.
template <class Task, class Visit>
void for_each_linked_pair(const std::vector<Task>& tasks, std::span<const Link> links, Visit visit) {
  if (links.empty()) return;
  std::vector<std::uint32_t> first_of(tasks.size() + 1);
  for (std::size_t task = 0; task < tasks.size(); ++task)
    first_of[task + 1] = first_of[task] + tasks[task].count;
  for (const Link& link : links) {
    for (std::uint32_t a = first_of[link.first]; a < first_of[link.first + 1]; ++a) {
      const std::uint32_t from = link.first == link.second ? a + 1 : first_of[link.second];
      for (std::uint32_t b = from; b < first_of[link.second + 1]; ++b) visit(a, b, link.traffic);
    }
  }
}

}  // namespace wattle
