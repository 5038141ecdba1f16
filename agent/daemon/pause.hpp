#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "core/units.hpp"

namespace wattle::agent {

/// Sleeps, unless asked to stop. Returns whether to go on.
inline bool pause(const std::stop_token& stop, Duration span) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, span, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace wattle::agent
