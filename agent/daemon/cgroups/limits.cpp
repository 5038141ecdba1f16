#include "agent/daemon/cgroups/limits.hpp"

#include "agent/daemon/engine/task_containers.hpp"
#include "core/text.hpp"
#include "platform/log.hpp"

namespace wattle::agent {

namespace log = platform::log;

Limits::Limits(LimitKeeper keeper, platform::Mailbox& mailbox, Listener listener)
    : keeper_(std::move(keeper)), listener_(std::move(listener)), worker_(std::in_place, 1, mailbox) {}

void Limits::adopt(AttemptId attempt, const std::string& group, Cores request) {
  worker_->run(
      [this, attempt, group, request] { return keeper_.adopt(container_name(attempt), group, request); },
      [this, attempt](const Result<>& adopted) {
        if (adopted) return;
        log::warning("{}", describe(adopted.error()));
        listener_.not_resizable(attempt);
      });
}

void Limits::want(AttemptId attempt, Cores limit) {
  worker_->run([this, attempt, limit] { keeper_.want(container_name(attempt), limit); });
}

void Limits::release(AttemptId attempt) {
  worker_->run([this, attempt] { keeper_.release(container_name(attempt)); });
}

void Limits::reconcile() {
  asked_again_ = std::exchange(reconciling_, true);
  if (asked_again_) return;
  worker_->run([this] { return keeper_.reconcile(); },
               [this](const std::vector<LimitEvent>& events) {
                 for (const LimitEvent& event : events) note(event);
                 reconciling_ = false;
                 if (asked_again_) reconcile();
               });
}

void Limits::note(const LimitEvent& event) {
  const auto attempt = attempt_named(event.container);
  switch (event.kind) {
    case LimitEvent::Kind::resized: counts_.resizes += attempt ? 1 : 0; break;
    case LimitEvent::Kind::drifted:
      ++counts_.drifts;
      log::info("the limit of {} fell back to an old value, and is applied again", event.container);
      break;
    case LimitEvent::Kind::owner_changed:
      ++counts_.owner_changes;
      log::info("the owner of {} set its limit to {}, which is now its ceiling", event.container,
                event.limit ? to_text(*event.limit) + " cores" : "the whole host");
      if (attempt) listener_.owner_changed(*attempt, event.limit);
      break;
    case LimitEvent::Kind::failed:
      ++counts_.failures;
      log::warning("cannot resize {}: {}", event.container, describe(event.error));
      break;
  }
}

bool Limits::restore() {
  worker_.reset();
  return restore_limits(keeper_);
}

bool restore_limits(LimitKeeper& keeper) {
  const std::vector<Error> failures = keeper.restore_all();
  for (const Error& failure : failures) log::error("{}", describe(failure));
  return failures.empty();
}

Result<> cap_confining_group(LimitKeeper& keeper, LimitFiles& files, const std::string& group, Cores cores) {
  if (group.ends_with(".slice")) return {};
  if (!files.read(group))
    if (auto made = files.make_group(group); !made) return made;
  if (files.read(group).value_or(Quota{}).microseconds) return {};
  if (auto adopted = keeper.adopt(group, group, std::nullopt); !adopted) return adopted;
  keeper.want(group, cores);
  for (const LimitEvent& event : keeper.reconcile())
    if (event.kind == LimitEvent::Kind::failed) return fail(event.error);
  return {};
}

}  // namespace wattle::agent
