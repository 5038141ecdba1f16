#include "coordinator/logic/queue.hpp"

#include <algorithm>
#include <utility>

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
    // A lane's submitter is always the same.
    if ((!task.spec->user.empty() && !task.spec->submitter) ||
        std::any_of(task.peers.begin(), task.peers.end(), talks))
      return std::nullopt;
    shape.tasks.emplace_back(task.spec->cores, task.spec->memory);
  }
  return shape;
}

std::optional<TaskId> Queue::head_of(const std::optional<Shape>& shape) const {
  const auto line = shape ? lines_.find(*shape) : lines_.end();
  return line == lines_.end() ? std::nullopt : std::optional(line->second.begin()->second);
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
  auto& line = lines_[*shape];
  const auto place = line.emplace(waiting.rank, first).first;
  if (place != line.begin()) return;
  if (line.size() > 1) front_.erase(std::next(place)->second);
  put_in_front(first);
}

void Queue::unfile(TaskId first, const Waiting& waiting) {
  timers_.erase({waiting.offer_again, first});
  front_.erase(first);
  const std::optional<Shape> shape = shape_of(waiting);
  if (!shape) return;
  const auto line = lines_.find(*shape);
  line->second.erase({waiting.rank, first});
  if (line->second.empty()) {
    lines_.erase(line);
  } else {
    put_in_front(line->second.begin()->second);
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

// A unit that comes to the front on the way is still to come, unless it is older than the last.
void Queue::catch_up(const std::optional<Shape>& line, TaskId last, const Offer& offer) {
  for (std::optional<TaskId> next = head_of(line); next && *next < last;) {
    offer_one(*next, offer);
    if (const auto tried = std::exchange(next, head_of(line)); next == tried) return;
  }
}

Queue::Round::Round(Queue& queue, Time now) : queue_(&queue) {
  for (auto timer = queue.timers_.begin(); timer != queue.timers_.end() && timer->first <= now; ++timer)
    due_.insert(timer->second);
}

bool Queue::Round::is_refused(const std::optional<Shape>& shape) const {
  return shape && std::ranges::any_of(refused_, [&](const Shape& one) { return one.speaks_for(*shape); });
}

bool Queue::Round::advance(const Resources& room, const Offer& offer) {
  for (;;) {
    const std::optional<TaskId> by_room =
        queue_->first_to_fit(room, last_, due_.empty() ? std::nullopt : std::optional(*due_.begin()));
    if (!by_room && due_.empty()) return false;
    const TaskId first = by_room ? *by_room : due_.extract(due_.begin()).value();
    last_ = first;

    const Waiting& waiting = queue_->units_.at(first);
    const std::optional<Shape> line = by_room ? shape_of(waiting) : std::nullopt;
    if (is_refused(line)) continue;
    const bool left = queue_->offer_one(first, offer);
    queue_->catch_up(line, first, offer);
    if (left) return true;
    if (auto shape = shape_of(waiting); shape && !is_refused(shape)) refused_.push_back(std::move(*shape));
  }
}

}  // namespace wattle::coordinator
