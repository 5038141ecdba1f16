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

void Queue::put_in_front(TaskId first) {
  const Unit& unit = units_.at(first).unit;
  Resources least{.cores = unit.total.cores, .memory = unit.total.memory};
  for (const UnitTask& task : unit.tasks) {
    least.cores = std::min(least.cores, task.spec->cores);
    least.memory = std::min(least.memory, task.spec->memory);
  }
  front_.set(first, least);
}

void Queue::file(TaskId first, const Waiting& waiting) {
  if (waiting.offer_again != never) timers_.emplace(waiting.offer_again, first);
  if (!waiting.room_matters) return;
  const std::optional<Shape> shape = shape_of(waiting);
  if (!shape) {
    // What holds it up may be a port, a link or a peer, so any change can help.
    front_.set(first, {});
    return;
  }
  std::set<TaskId>& line = lines_[*shape];
  const auto place = line.insert(first).first;
  if (place != line.begin()) return;
  if (line.size() > 1) front_.erase(*std::next(place));
  put_in_front(first);
}

void Queue::unfile(TaskId first, const Waiting& waiting) {
  timers_.erase({waiting.offer_again, first});
  front_.erase(first);
  const std::optional<Shape> shape = shape_of(waiting);
  if (!shape) return;
  const auto line = lines_.find(*shape);
  line->second.erase(first);
  if (line->second.empty()) {
    lines_.erase(line);
  } else {
    put_in_front(*line->second.begin());
  }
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

std::optional<TaskId> Queue::first_to_fit(const Resources& room, std::optional<TaskId> after,
                                          std::optional<TaskId> before) const {
  if (room.cores <= Cores{}) return std::nullopt;
  const auto from =
      std::partition_point(front_.begin(), front_.end(), [&](const auto& one) { return one.first <= after; });
  const auto to = std::partition_point(from, front_.end(),
                                       [&](const auto& one) { return !before || one.first < *before; });
  const auto found = std::find_if(from, to, [&](const auto& one) { return one.second.fits_in(room); });
  return found == to ? std::nullopt : std::optional(found->first);
}

bool Queue::offer_one(TaskId first, const Offer& offer) {
  const auto entry = units_.find(first);
  if (entry == units_.end()) return false;
  unfile(first, entry->second);
  const bool left = offer(first, entry->second);
  if (left)
    units_.erase(entry);
  else
    file(first, entry->second);
  return left;
}

void Queue::make_all_due() {
  for (auto& [first, waiting] : units_) {
    unfile(first, waiting);
    waiting.offer_again = at_once;
    waiting.room_matters = false;
    file(first, waiting);
  }
}

void Queue::offer(Time now, const FreedRoom& freed, const Offer& offer) {
  std::set<TaskId> due;
  for (auto timer = timers_.begin(); timer != timers_.end() && timer->first <= now; ++timer)
    due.insert(timer->second);
  std::vector<Shape> refused;
  const auto is_refused = [&](const std::optional<Shape>& shape) {
    return shape && std::any_of(refused.begin(), refused.end(),
                                [&](const Shape& one) { return one.speaks_for(*shape); });
  };

  Resources room = freed();
  for (std::optional<TaskId> last;;) {
    // A unit that comes to the front on the way is younger than the last, so it is still to come.
    const std::optional<TaskId> by_room =
        first_to_fit(room, last, due.empty() ? std::nullopt : std::optional(*due.begin()));
    if (!by_room && due.empty()) return;
    const TaskId first = by_room ? *by_room : due.extract(due.begin()).value();
    last = first;

    Waiting& waiting = units_.at(first);
    if (by_room && is_refused(shape_of(waiting))) continue;
    if (offer_one(first, offer)) {
      room = freed();
    } else if (auto shape = shape_of(waiting); shape && !is_refused(shape)) {
      refused.push_back(std::move(*shape));
    }
  }
}

}  // namespace wattle::coordinator
