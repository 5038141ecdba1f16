#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "platform/mailbox.hpp"

namespace wattle::platform {

/// Threads for what is too slow for the loop. Work starts in the order given.
class Workers {
 public:
  /// The mailbox must outlive the workers.
  Workers(std::size_t count, Mailbox& mailbox);
  /// Waits for the work that has started, and drops the rest.
  ~Workers();

  void run(std::function<void()> work);

  /// Runs `work()` on a worker, then `done(its result)` on the loop's thread.
  template <class Work, class Done>
  void run(Work work, Done done) {
    run([&mailbox = mailbox_, work = std::move(work), done = std::move(done)]() mutable {
      mailbox.post([result = work(), done = std::move(done)]() mutable { done(std::move(result)); });
    });
  }

 private:
  void serve();

  Mailbox& mailbox_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace wattle::platform
