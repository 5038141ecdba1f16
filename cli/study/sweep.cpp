#include "cli/study/sweep.hpp"

#include <fmt/core.h>

#include "cli/study/run_many.hpp"

namespace wattle::study {

Result<std::vector<Assignments>> combinations(const std::vector<Axis>& axes) {
  std::vector<Assignments> points(1);
  for (const Axis& axis : axes) {
    if (points.size() * axis.values.size() > most_runs) return fail(too_many_runs());
    std::vector<Assignments> longer;
    for (const Assignments& point : points)
      for (const std::string& value : axis.values) longer.push_back(point + Assignments{{axis.key, value}});
    points = std::move(longer);
  }
  return points;
}

std::string spelled_out(const Assignments& assignments) {
  std::string text;
  for (const auto& [key, value] : assignments)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", key, value);
  return text;
}

Assignments operator+(Assignments first, const Assignments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace wattle::study
