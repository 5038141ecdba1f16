#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "platform/fd.hpp"

namespace wattle::platform {

/// Carries functions from any thread to the one that runs the loop.
class Mailbox {
 public:
  Mailbox();

  void post(std::function<void()> letter);

  /// Readable while letters wait.
  [[nodiscard]] int fd() const { return bell_.get(); }
  /// Runs the letters that wait, in order.
  void deliver();

 private:
  Fd bell_;
  std::mutex mutex_;
  std::vector<std::function<void()>> letters_;
};

}  // namespace wattle::platform
