#pragma once

#include <span>

#include "core/units.hpp"

namespace wattle::platform {

/// A descriptor or a ZeroMQ socket to wait for. One that has neither is never ready.
struct Watch {
  int fd = -1;
  void* socket = nullptr;
  bool read = true;
  bool write = false;

  // `poll` sets these. A hang-up or an error counts as readable, so that the next read meets it.
  bool readable = false;
  bool writable = false;
};

/// Waits until a watch is ready or `now()` reaches `until`, which may be `never`. It may return earlier.
void poll(std::span<Watch> watches, Time until);

}  // namespace wattle::platform
