#include "platform/switches/calls.hpp"

#include <sys/resource.h>

#include <thread>

namespace wattle::platform {

struct SwitchCalls::Outbox {
  std::mutex mutex;
  Mailbox* mailbox = nullptr;

  void post(Letter letter) {
    const std::lock_guard lock(mutex);
    if (mailbox != nullptr) mailbox->post(std::move(letter));
  }
};

SwitchCalls::SwitchCalls(Mailbox& mailbox) : outbox_(std::make_shared<Outbox>()) {
  outbox_->mailbox = &mailbox;
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

SwitchCalls::~SwitchCalls() {
  const std::lock_guard lock(outbox_->mutex);
  outbox_->mailbox = nullptr;
}

Result<> SwitchCalls::start(std::function<Letter()> call) {
  try {
    std::thread([outbox = outbox_, call = std::move(call)] { outbox->post(call()); }).detach();
    return {};
  } catch (const std::system_error& error) {
    return fail("cannot start a thread to call the switch", error.code().message(),
                "raise this process's limit on threads");
  }
}

void SwitchCalls::post(Letter letter) { outbox_->post(std::move(letter)); }

}  // namespace wattle::platform
