#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/units.hpp"

namespace wattle::sim {

/// Writes what happened as CSV: time,host,task,event,cores. Without a sink it writes nothing.
class Schedule {
 public:
  explicit Schedule(std::function<void(std::string_view)> sink);

  [[nodiscard]] bool is_wanted() const { return static_cast<bool>(sink_); }
  /// `event` is on, off or sleep.
  void host_row(Time time, std::size_t host, std::string_view event);
  /// `event` is start, scale or move.
  void task_row(Time time, std::size_t host, std::uint64_t task, std::string_view event, double cores);
  void finish_row(Time time, std::size_t host, std::uint64_t task);
  void flush();

 private:
  void begin_row(Time time, std::size_t host);

  std::function<void(std::string_view)> sink_;
  std::string rows_ = "time,host,task,event,cores\n";
};

}  // namespace wattle::sim
