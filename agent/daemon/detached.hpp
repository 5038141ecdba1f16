#pragma once

#include <memory>
#include <thread>

#include "platform/mailbox.hpp"

namespace wattle::agent {

/// Runs `work()` on a thread that nobody waits for, then `done(its result)` on the loop's, if that still
/// runs. It is for work that may never end, so `work` must own all that it uses.
template <class Work, class Done>
void run_detached(std::shared_ptr<platform::Mailbox> mailbox, Work work, Done done) {
  std::thread([mailbox = std::move(mailbox), work = std::move(work), done = std::move(done)] {
    mailbox->post([result = work(), done] { done(result); });
  }).detach();
}

}  // namespace wattle::agent
