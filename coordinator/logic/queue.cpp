#include "coordinator/logic/queue.hpp"

#include <algorithm>

namespace wattle::coordinator {

bool Queue::Shape::speaks_for(const Shape& other) const {
  if (timed != other.timed || tasks.size() != 1 || other.tasks.size() != 1) return *this == other;
  return tasks[0].first <= other.tasks[0].first && tasks[0].second <= other.tasks[0].second;
}

std::optional<Queue::Shape> Queue::shape_of(const Waiting& waiting) {
  if (!waiting.room_matters || waiting.unit.constrained) return std::nullopt;
  Shape shape{.timed = waiting.offer_again != never};
  for (const UnitTask& task : waiting.unit.tasks) {
    const auto talks = [](const Peer& peer) { return peer.traffic > BitsPerSecond{}; };
    if (!task.spec->user.empty() || std::any_of(task.peers.begin(), task.peers.end(), talks))
      return std::nullopt;
    shape.tasks.emplace_back(task.spec->cores, task.spec->memory);
  }
  return shape;
}

void Queue::file(TaskId first, const Waiting& waiting) {
  if (waiting.offer_again != never) timers_.emplace(waiting.offer_again, first);
  if (!waiting.room_matters) return;
  const std::optional<Shape> shape = shape_of(waiting);
  (shape ? lines_[*shape] : outside_lines_).emplace(first, &waiting.unit);
}

std::optional<TaskId> Queue::unfile(TaskId first, const Waiting& waiting) {
  timers_.erase({waiting.offer_again, first});
  outside_lines_.erase(first);
  const std::optional<Shape> shape = shape_of(waiting);
  if (!shape) return std::nullopt;
  const auto line = lines_.find(*shape);
  const auto behind = line->second.erase(line->second.find(first));
  if (behind != line->second.end()) return behind->first;
  if (line->second.empty()) lines_.erase(line);
  return std::nullopt;
}

void Queue::add(TaskId first, Waiting waiting) {
  remove(first);
  file(first, units_.emplace(first, std::move(waiting)).first->second);
}

void Queue::remove(TaskId first) {
  const auto entry = units_.find(first);
  if (entry == units_.end()) return;
  unfile(first, entry->second);
  units_.erase(entry);
}

std::set<TaskId> Queue::candidates(Time now, const Filter& affected) const {
  std::set<TaskId> due;
  for (auto timer = timers_.begin(); timer != timers_.end() && timer->first <= now; ++timer)
    due.insert(timer->second);
  if (!affected) return due;
  for (const auto& [first, unit] : outside_lines_)
    if (affected(*unit)) due.insert(first);
  for (const auto& line : lines_)
    if (const auto& [first, unit] = *line.second.begin(); affected(*unit)) due.insert(first);
  return due;
}

void Queue::offer(Time now, const Filter& affected, const Offer& offer) {
  std::set<TaskId> due = candidates(now, affected);
  std::vector<Shape> refused;
  const auto is_refused = [&](const std::optional<Shape>& shape) {
    return shape && std::any_of(refused.begin(), refused.end(),
                                [&](const Shape& one) { return one.speaks_for(*shape); });
  };
  // Units that join `due` on the way are younger than the one in hand, so they are still to come.
  for (const TaskId first : due) {
    const auto entry = units_.find(first);
    Waiting& waiting = entry->second;
    // Older units may have taken the room meanwhile.
    if (waiting.offer_again > now && (!affected(waiting.unit) || is_refused(shape_of(waiting)))) continue;

    const std::optional<TaskId> behind = unfile(first, waiting);
    if (behind && affected) due.insert(*behind);
    if (offer(first, waiting)) {
      units_.erase(entry);
      continue;
    }
    file(first, waiting);
    if (auto shape = shape_of(waiting); shape && !is_refused(shape)) refused.push_back(std::move(*shape));
  }
}

}  // namespace wattle::coordinator
