#pragma once

#include <functional>
#include <memory>

#include "core/error.hpp"
#include "platform/mailbox.hpp"

namespace wattle::platform {

/// Gives each call to a switch a thread of its own: any pool could be filled by BMCs that hang. The caller
/// bounds their number, with one at a time for each host.
class SwitchCalls {
 public:
  /// The mailbox must outlive this. Since each call holds descriptors, it lifts the process's limit on them.
  explicit SwitchCalls(Mailbox& mailbox);
  SwitchCalls(const SwitchCalls&) = delete;
  SwitchCalls& operator=(const SwitchCalls&) = delete;
  /// Waits for nothing: calls under way go on, and their results are dropped. So end the process with
  /// `std::quick_exit`, since `exit` would take OpenSSL apart beneath them.
  ~SwitchCalls();

  /// Runs `work()`, which must own all that it uses, then `done(its Result)` on the loop's thread.
  template <class Work, class Done>
  void run(Work work, Done done) {
    const auto started = start(
        [work = std::move(work), done]() -> Letter { return [result = work(), done] { done(result); }; });
    if (!started) post([error = started.error(), done = std::move(done)] { done(fail(error)); });
  }

 private:
  using Letter = std::function<void()>;
  struct Outbox;

  Result<> start(std::function<Letter()> call);
  void post(Letter letter);

  std::shared_ptr<Outbox> outbox_;
};

}  // namespace wattle::platform
