#include "platform/poll.hpp"

#include <zmq.h>

#include <algorithm>
#include <vector>

#include "platform/clock.hpp"

namespace wattle::platform {

void poll(std::span<Watch> watches, Time until) {
  std::vector<zmq_pollitem_t> items;
  items.reserve(watches.size());
  for (const Watch& watch : watches) {
    const int events = (watch.read ? ZMQ_POLLIN : 0) | (watch.write ? ZMQ_POLLOUT : 0);
    items.push_back({.socket = watch.socket, .fd = watch.fd, .events = static_cast<short>(events)});
  }
  // The wait is rounded up, or a loop would spin through its last millisecond. It is bounded, since the
  // kernel's timeout stands still while the machine sleeps.
  const Time start = now();
  const auto wait =
      std::chrono::ceil<std::chrono::milliseconds>(std::clamp(until, start, start + 1min) - start);
  const bool any = zmq_poll(items.data(), static_cast<int>(items.size()), wait.count()) > 0;
  for (std::size_t i = 0; i < watches.size(); ++i) {
    watches[i].readable = any && (items[i].revents & (ZMQ_POLLIN | ZMQ_POLLERR)) != 0;
    watches[i].writable = any && (items[i].revents & ZMQ_POLLOUT) != 0;
  }
}

}  // namespace wattle::platform
