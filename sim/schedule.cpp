#include "sim/schedule.hpp"

#include <fmt/core.h>

#include <iterator>

namespace wattle::sim {
namespace {

constexpr std::size_t bytes_per_piece = 1 << 16;

}  // namespace

Schedule::Schedule(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}

// Times are written exactly, since the work that a row's reader sees done follows from them.
void Schedule::begin_row(Time time, std::size_t host) {
  if (rows_.size() >= bytes_per_piece) flush();
  const Duration since = time.time_since_epoch();
  fmt::format_to(std::back_inserter(rows_), "{}.{:06}", since / 1s, (since % 1s).count());
  rows_.erase(rows_.find_last_not_of('0') + 1);
  if (rows_.back() == '.') rows_.pop_back();
  fmt::format_to(std::back_inserter(rows_), ",{},", host);
}

void Schedule::host_row(Time time, std::size_t host, std::string_view event) {
  if (!sink_) return;
  begin_row(time, host);
  fmt::format_to(std::back_inserter(rows_), ",{},\n", event);
}

void Schedule::task_row(Time time, std::size_t host, std::uint64_t task, std::string_view event,
                        double cores) {
  if (!sink_) return;
  begin_row(time, host);
  fmt::format_to(std::back_inserter(rows_), "{},{},{}\n", task, event, cores);
}

void Schedule::finish_row(Time time, std::size_t host, std::uint64_t task) {
  if (!sink_) return;
  begin_row(time, host);
  fmt::format_to(std::back_inserter(rows_), "{},finish,\n", task);
}

void Schedule::flush() {
  if (sink_) sink_(rows_);
  rows_.clear();
}

}  // namespace wattle::sim
