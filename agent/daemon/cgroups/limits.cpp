#include "agent/daemon/cgroups/limits.hpp"

#include "core/text.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;

// A labelled container is known as "web (0123456789ab)".
std::string_view bare_name(std::string_view name) { return name.substr(0, name.find(' ')); }

}  // namespace

Limits::Limits(LimitKeeper keeper, platform::Mailbox& mailbox, Listener listener)
    : keeper_(std::move(keeper)),
      mailbox_(mailbox),
      only_advises_(keeper_.only_advises()),
      hands_off_(keeper_.keeps_hands_off()),
      listener_(std::move(listener)),
      worker_(std::in_place, 1, mailbox) {
  if (hands_off_) log::info("no CPU limit is changed until the coordinator allows it again");
}

void Limits::adopt(AttemptId id, const std::string& name, const std::string& group,
                   std::optional<Cores> created_with) {
  standings_[id] = {.name = name, .limit = created_with, .original = created_with};
  ids_[name] = id;
  worker_->run(
      [this, name, group, created_with] {
        auto adopted = keeper_.adopt(name, group, created_with);
        hand_back(keeper_.hurry(name));
        return adopted;
      },
      [this, id](const Result<>& adopted) {
        const auto standing = standings_.find(id);
        if (adopted || standing == standings_.end()) return;
        log::warning("{}", describe(adopted.error()));
        standing->second = {.name = standing->second.name, .resizable = false};
        listener_.not_resizable(id);
      });
}

void Limits::resize(const Resize& resize, Time now) {
  const auto found = standings_.find(resize.attempt);
  if (found == standings_.end() || !found->second.resizable) return;
  Standing& standing = found->second;
  // Each decision about a task is news. A service's limit can move several times a second.
  if (!advises() && !is_labelled(resize.attempt)) standing.log = {};
  if (const auto line = standing.log.note(resize, advises(), now)) {
    log::write(log::Level::info, fmt::format("{} {}", standing.name, *line),
               {{"EVENT", advises() ? "limit.advised" : "limit.changed"},
                {"CONTAINER", bare_name(standing.name)},
                {"CORES", to_text(resize.limit)},
                {"REASON", resize.reason}});
  }
  (advises() ? standing.advised : standing.limit) = resize.limit;
  worker_->run([this, name = standing.name, limit = resize.limit] { keeper_.want(name, limit); });
  if (!advises()) resized_.push_back(resize.attempt);
}

void Limits::release(AttemptId id) {
  const auto standing = standings_.extract(id);
  if (!standing) return;
  ids_.erase(standing.mapped().name);
  worker_->run([this, name = standing.mapped().name] { keeper_.release(name); });
}

void Limits::flush() {
  // One pass puts several changes in one commit, and in order.
  const Standing* only =
      resized_.size() == 1 && is_labelled(resized_.front()) ? find(resized_.front()) : nullptr;
  if (only != nullptr)
    worker_->run([this, name = only->name] { hand_back(keeper_.hurry(name)); });
  else if (!resized_.empty())
    reconcile();
  resized_.clear();
}

void Limits::keep_hands_off(bool wanted) {
  if (std::exchange(hands_off_, wanted) == wanted) return;
  worker_->run([this, wanted] { keeper_.keep_hands_off(wanted); });
  change_course();
  if (only_advises_) return;
  log::info("{}", wanted ? "the coordinator says hands off: CPU limits go back to their originals"
                         : "the coordinator allows CPU limits to be changed again");
}

void Limits::only_advise(bool wanted) {
  if (std::exchange(only_advises_, wanted) == wanted) return;
  worker_->run([this, wanted] { keeper_.only_advise(wanted); });
  change_course();
}

void Limits::change_course() {
  reconcile();
  for (auto& [id, standing] : standings_) {
    if (advises() && standing.limit != standing.original)
      standing.advised = std::exchange(standing.limit, standing.original);
    else if (!advises() && standing.advised)
      standing.limit = std::exchange(standing.advised, std::nullopt);
  }
}

void Limits::tick(Time now) {
  for (auto& [id, standing] : standings_)
    if (const auto line = standing.log.summary(advises(), now)) log::info("{} {}", standing.name, *line);
  reconcile();
}

// Only the last of the passes that wait is made, since it comes after all that is wanted.
void Limits::reconcile() {
  ++passes_waiting_;
  worker_->run([this] {
    if (--passes_waiting_ == 0) hand_back(keeper_.reconcile());
  });
}

// On the worker. Most passes find nothing, and then the loop sleeps on.
void Limits::hand_back(std::vector<LimitEvent> events) {
  if (events.empty()) return;
  mailbox_.post([this, events = std::move(events)] {
    for (const LimitEvent& event : events) note(event);
  });
}

const Limits::Standing* Limits::find(AttemptId id) const {
  const auto found = standings_.find(id);
  return found == standings_.end() ? nullptr : &found->second;
}

void Limits::note(const LimitEvent& event) {
  const auto id = ids_.find(event.container);
  const bool known = id != ids_.end();
  switch (event.kind) {
    case LimitEvent::Kind::resized: counts_.resizes += known ? 1 : 0; break;
    case LimitEvent::Kind::drifted:
      ++counts_.drifts;
      log::info("the limit of {} fell back to an old value, and is applied again", event.container);
      break;
    case LimitEvent::Kind::owner_changed:
      ++counts_.owner_changes;
      log::info("the owner of {} set its limit to {}, which is now its ceiling", event.container,
                event.limit ? to_text(*event.limit) + " cores" : "the whole host");
      [[fallthrough]];
    case LimitEvent::Kind::found_limited:
      if (known) note_owner(id->second, event);
      break;
    case LimitEvent::Kind::failed:
      ++counts_.failures;
      log::warning("cannot resize {}: {}", event.container, describe(event.error));
      break;
  }
}

void Limits::note_owner(AttemptId id, const LimitEvent& event) {
  Standing& standing = standings_.at(id);
  standing.limit = standing.original = event.limit;
  standing.advised.reset();
  // The scaler goes on from the owner's limit, so a resize that crossed this news must not stand.
  worker_->run([this, event] { keeper_.want(event.container, event.limit); });
  listener_.owner_changed(id, event.limit);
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
