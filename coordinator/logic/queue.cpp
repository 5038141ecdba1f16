#include "coordinator/logic/queue.hpp"

#include <algorithm>

namespace wattle::coordinator {

Queue::Size Queue::line_of(const Waiting& waiting) {
  if (waiting.offer_again != never || waiting.unit.constrained) return {};
  Size size;
  for (const UnitTask& task : waiting.unit.tasks) {
    const auto talks = [](const Peer& peer) { return peer.traffic > BitsPerSecond{}; };
    if (!task.spec->user.empty() || std::any_of(task.peers.begin(), task.peers.end(), talks)) return {};
    size.emplace_back(task.spec->cores, task.spec->memory);
  }
  return size;
}

void Queue::file(TaskId first, const Waiting& waiting) {
  if (Size size = line_of(waiting); !size.empty()) {
    lines_[std::move(size)].insert(first);
    return;
  }
  if (waiting.room_matters) outside_lines_.insert(first);
  if (waiting.offer_again != never) timers_.emplace(waiting.offer_again, first);
}

std::optional<TaskId> Queue::unfile(TaskId first, const Waiting& waiting) {
  const Size size = line_of(waiting);
  if (size.empty()) {
    outside_lines_.erase(first);
    timers_.erase({waiting.offer_again, first});
    return std::nullopt;
  }
  const auto line = lines_.find(size);
  const auto behind = line->second.erase(line->second.find(first));
  if (behind != line->second.end()) return *behind;
  if (line->second.empty()) lines_.erase(line);
  return std::nullopt;
}

void Queue::add(TaskId first, Waiting waiting) {
  if (const auto old = units_.find(first); old != units_.end()) unfile(first, old->second);
  file(first, waiting);
  units_.insert_or_assign(first, std::move(waiting));
}

void Queue::offer(bool room_changed, Time now, const Offer& offer) {
  std::set<TaskId> due;
  for (auto timer = timers_.begin(); timer != timers_.end() && timer->first <= now; ++timer)
    due.insert(timer->second);
  if (room_changed) {
    due.insert(outside_lines_.begin(), outside_lines_.end());
    for (const auto& line : lines_) due.insert(*line.second.begin());
  }
  // Units that join `due` on the way are younger than the one in hand, so they are still to come.
  for (const TaskId first : due) {
    const auto entry = units_.find(first);
    Waiting& waiting = entry->second;
    const std::optional<TaskId> behind = unfile(first, waiting);
    const bool left = offer(first, waiting);
    if (behind && (left || waiting.offer_again != never)) due.insert(*behind);
    if (left) {
      units_.erase(entry);
    } else {
      file(first, waiting);
    }
  }
}

const PlacementReason& Queue::reason_of(const Waiting& waiting) const {
  const auto line = lines_.find(line_of(waiting));
  return line == lines_.end() ? waiting.reason : units_.at(*line->second.begin()).reason;
}

}  // namespace wattle::coordinator
