#include "agent/daemon/supervisor.hpp"

#include <csignal>

#include "agent/daemon/pause.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;

// A listing costs the engine and the agent milliseconds for each container, and cgroups tell most news first.
constexpr Duration survey_period = 1min;
constexpr Duration doubtful_survey_period = 10s;
constexpr int most_early_looks = 10;
constexpr int longest_retry_seconds = 5;
// Time for the sampler to learn a new container's name.
constexpr Duration naming_delay = 2s;
constexpr Duration event_reconnect_delay = 5s;
// For changes whose events were missed.
constexpr Duration image_list_period = 10min;
// The first miss is usually a container that has just ended.
constexpr int misses_before_a_warning = 3;

void log_task(log::Level level, AttemptId attempt, std::string_view event, std::string_view what) {
  const std::string name = container_name(attempt);
  log::write(level, fmt::format("{} {}", name, what), {{"EVENT", event}, {"CONTAINER", name}});
}

}  // namespace

Supervisor::Supervisor(Parts parts, Host host, LimitKeeper keeper)
    : parts_(parts),
      host_(std::move(host)),
      sampler_(parts.metering.sampler()),
      limits_(
          std::move(keeper), parts.mailbox,
          {.owner_changed =
               [this](AttemptId attempt, std::optional<Cores> limit) {
                 parts_.agent.on_owner_limit(
                     attempt,
                     limit.value_or(is_labelled(attempt) ? host_.size.cores : host_.facts.capacity.cores),
                     platform::now());
               },
           .not_resizable =
               [this](AttemptId attempt) { is_labelled(attempt) ? labelled_.pin(attempt) : pin(attempt); }}),
      services_(parts.agent, sampler_.mounts()),
      labelled_(parts.agent, sampler_, limits_, services_),
      moves_(parts.engine, parts.tasks, parts.config, parts.state_folder),
      offers_(parts.config.migration, parts.state_folder,
              [this](AttemptId attempt) { return description_of(attempt); }),
      runner_(
          parts.tasks, moves_, parts.mailbox,
          {.prepared = [this](AttemptId attempt) { parts_.agent.on_prepared(attempt); },
           .started =
               [this](AttemptId attempt, const TaskContainer& found) {
                 log_task(log::Level::info, attempt, "task.started", "started");
                 parts_.agent.on_started(attempt, found.sighting.started.value_or(platform::now()));
                 on_sighted(attempt, found);
               },
           .sighted = [this](AttemptId attempt, const TaskContainer& found) { on_sighted(attempt, found); },
           .ended =
               [this](AttemptId attempt, const Outcome& outcome) {
                 log_task(log::Level::warning, attempt, "task.not_started",
                          "did not start: " + outcome.detail);
                 parts_.agent.on_ended(attempt, outcome, platform::now());
               },
           .removed = [this](AttemptId attempt) { parts_.agent.on_removed(attempt); },
           .expected = [this](AttemptId from,
                              const std::string& refusal) { parts_.agent.on_expected(from, refusal); },
           .handed_over = [this](AttemptId attempt,
                                 const HandOver& result) { on_handed_over(attempt, result); }}),
      surveyor_(1, parts.mailbox),
      events_([this](const std::stop_token& stop) {
        do {
          (void)parts_.engine.events(
              [this](const std::string& name) { parts_.mailbox.post([this, name] { on_event(name); }); },
              [this] { parts_.mailbox.post([this] { images_due_ = {}; }); });
          parts_.mailbox.post([this] { survey_due_ = {}; });
        } while (pause(stop, event_reconnect_delay));
      }) {
  parts_.metering.on_ended = [this](const SampledContainer& ended) {
    if (ended.who->attempt && tracked_.contains(*ended.who->attempt)) runner_.look(*ended.who->attempt);
  };
  moves_.files().discard_all([&](AttemptId attempt) { return parts_.agent.find(attempt) == nullptr; });
}

void Supervisor::tick(Time now) {
  limits_.tick(now);
  runner_.retry();
  offers_.refresh();
  explain_events(now);
  if (now >= survey_due_ && !surveying_) begin_survey(now);
  if (now >= images_due_ && !listing_images_ && engine_trouble_.empty()) list_images(now);
  // The engine learns of an exit a little after we do.
  for (const auto& [attempt, tracked] : tracked_) {
    const SampledContainer* found = sampled(attempt);
    if (found != nullptr ? !found->running() || found->inode != tracked.inode
                         : cgroup_misses_[tracked.id] < misses_before_a_warning)
      runner_.look(attempt);
  }
}

void Supervisor::on_sample(Time now) {
  labelled_.on_sample(now);
  for (const auto& entry : tracked_)
    if (const SampledContainer* found = sampled(entry.first))
      services_.on_sampled(entry.first, found->usage, now);
}

const SampledContainer* Supervisor::sampled(AttemptId attempt) const {
  const auto found = tracked_.find(attempt);
  return found == tracked_.end() ? nullptr : sampler_.find(found->second.id);
}

void Supervisor::on_sighted(AttemptId attempt, const TaskContainer& found) {
  const ContainerSighting sighting = book_usage(attempt, found);
  parts_.agent.on_sighting(attempt, sighting, platform::now());
  if (sighting.state != ContainerSighting::State::running) return;
  track(attempt, found);
  // Podman knows of an exit within milliseconds, but may take a quarter of a second to send its event.
  const SampledContainer* seen = sampled(attempt);
  if (seen != nullptr && seen->state == SampledContainer::State::ended &&
      ++tracked_.at(attempt).early_looks <= most_early_looks)
    runner_.look(attempt);
}

// It also lets go of a container that has ended.
ContainerSighting Supervisor::book_usage(AttemptId attempt, const TaskContainer& found) {
  const bool running = found.sighting.state == ContainerSighting::State::running;
  const AttemptRecord* record = parts_.agent.find(attempt);
  sampler_.attend(platform::now());
  // Also if it is over already: the sampler has followed it from its start.
  const SampledContainer* counted =
      record == nullptr ? nullptr : sampler_.claim(found.id, attempt, record->status.consumed.energy);
  if (running && counted != nullptr && !record->status.gpus.empty())
    sampler_.lend_gpus(found.id, record->status.gpus, record->status.consumed.gpu_energy);
  ContainerSighting sighting = found.sighting;
  if (!running && counted != nullptr) {
    parts_.metering.sample();
    // Podman 4.3 does not always say so itself.
    if (counted->out_of_memory && sighting.outcome.exit_code == 128 + SIGKILL)
      sighting.outcome.ending = Ending::out_of_memory;
    sampler_.release(found.id);
  }
  if (!running && record != nullptr && record->stop_cause == Ending::unhealthy)
    sighting.outcome.detail = parts_.health_checks.take_failure(attempt);
  if (!running) untrack(attempt);
  return sighting;
}

void Supervisor::track(AttemptId attempt, const TaskContainer& container) {
  const std::string& id = container.id;
  const AttemptRecord* record = parts_.agent.find(attempt);
  if (record == nullptr || record->status.phase != AttemptPhase::running) return sampler_.release(id);
  Tracked& tracked = tracked_[attempt];
  tracked.id = id;
  tracked.image_id = container.image_id;
  const SampledContainer* found = sampler_.find(id);
  if (found == nullptr) {
    note_missing_cgroup(id, container_name(attempt));
    if (cgroup_misses_[id] >= misses_before_a_warning) pin(attempt);
    return;
  }
  // Another group means that someone restarted the container.
  const auto inode = inode_of(sampler_.mounts(), found->group.cpu);
  if (!inode || std::exchange(tracked.inode, *inode) == *inode) return;
  const AttemptStatus& status = record->status;
  limits_.adopt(attempt, container_name(attempt), found->group.cpu, status.request);
  if (status.limit != status.request) limits_.resize({attempt, status.limit, "as before"}, platform::now());
  if (record->assignment.kind == JobKind::service) services_.add(attempt, found->group);
}

void Supervisor::untrack(AttemptId attempt) {
  const auto found = tracked_.find(attempt);
  if (found == tracked_.end()) return;
  log_task(log::Level::info, attempt, "task.ended", "ended");
  sampler_.release(found->second.id);
  limits_.release(attempt);
  services_.remove(attempt);
  cgroup_misses_.erase(found->second.id);
  pinned_.erase(attempt);
  tracked_.erase(found);
}

void Supervisor::note_missing_cgroup(const std::string& id, const std::string& name) {
  if (++cgroup_misses_[id] < misses_before_a_warning)
    survey_due_ = std::min(survey_due_, surveyed_ + doubtful_survey_period);
  if (cgroup_misses_[id] == misses_before_a_warning)
    log::warning(
        "the engine lists {}, but its cgroup is not found, so it is not measured; run the agent in "
        "the engine's cgroup namespace",
        name);
}

// A ceiling at the request keeps the policy from counting on cores that it cannot give.
void Supervisor::pin(AttemptId attempt) {
  const AttemptRecord* record = parts_.agent.find(attempt);
  if (record != nullptr && tracked_.contains(attempt) && pinned_.insert(attempt).second)
    parts_.agent.on_owner_limit(attempt, record->status.request, platform::now());
}

void Supervisor::on_event(const std::string& name) {
  const auto attempt = attempt_named(name);
  if (!attempt)
    unexplained_.try_emplace(name, platform::now());
  else if (tracked_.contains(*attempt))
    runner_.look(*attempt);
}

// Only a container that the sampler has missed is worth a listing.
void Supervisor::explain_events(Time now) {
  std::erase_if(unexplained_, [&](const auto& event) {
    if (now - event.second < naming_delay) return false;
    const auto has_its_name = [&](const SampledContainer& found) { return found.who->name == event.first; };
    if (std::ranges::none_of(sampler_.containers(), has_its_name))
      survey_due_ = std::min(survey_due_, surveyed_ + doubtful_survey_period);
    return true;
  });
}

void Supervisor::begin_survey(Time now) {
  surveyed_ = now;
  surveying_ = true;
  survey_due_ = now + survey_period;
  std::set<std::string> known;
  for (const SampledContainer& found : sampler_.containers())
    if (found.running()) known.insert(found.who->id);
  surveyor_.run(
      [this, known, elsewhere = elsewhere_] {
        return survey(parts_.engine, parts_.tasks, host_, known, elsewhere);
      },
      [this](const EngineResult<Survey>& result) { on_survey(result); });
}

void Supervisor::on_survey(const EngineResult<Survey>& survey) {
  surveying_ = false;
  if (!survey && engine_trouble_.empty() && runner_.holds_the_engine()) return;
  if (!survey) {
    engine_trouble_ = describe(survey.error().error);
    if (failed_surveys_ == 0) log::warning("{}", engine_trouble_);
    failed_surveys_ = std::min(failed_surveys_ + 1, longest_retry_seconds);
    survey_due_ = surveyed_ + failed_surveys_ * 1s;
    return;
  }
  if (!std::exchange(engine_trouble_, {}).empty()) ask_about_checkpoints();
  if (std::exchange(failed_surveys_, 0) > 0) log::info("the container engine answers again");
  elsewhere_ = survey->elsewhere;
  review_own(*survey);
  review_foreign(*survey);
  // The report that first calls the host ready must not offer cores that labels have claimed.
  labelled_.review(platform::now());
}

void Supervisor::list_images(Time now) {
  listing_images_ = true;
  images_due_ = now + image_list_period;
  surveyor_.run([this] { return parts_.engine.images(); },
                [this](const EngineResult<std::vector<std::string>>& names) {
                  listing_images_ = false;
                  if (!names) return;
                  std::set<ImageKey> keys;
                  for (const std::string& name : *names)
                    if (keys.size() < most_images_reported) keys.insert(image_key(name));
                  parts_.agent.on_images({keys.begin(), keys.end()});
                });
}

void Supervisor::review_own(const Survey& survey) {
  std::set<AttemptId> running;
  for (const Survey::Own& own : survey.own) {
    if (own.running)
      running.insert(own.attempt);
    else if (parts_.agent.find(own.attempt) == nullptr)
      runner_.remove_if_unused(own.attempt);
  }
  for (const AttemptId attempt : parts_.agent.watched()) {
    if (running.contains(attempt) && tracked_.contains(attempt)) continue;
    runner_.look(attempt);
    survey_due_ = std::min(survey_due_, surveyed_ + doubtful_survey_period);
  }
}

void Supervisor::review_foreign(const Survey& survey) {
  std::set<std::string> present;
  for (const auto& entry : tracked_) present.insert(entry.second.id);
  for (const Survey::Foreign& container : survey.foreign) {
    present.insert(container.id);
    if (const SampledContainer* found = sampler_.find(container.id)) {
      found->who->name = container.name;  // It may have been renamed.
      if (found->who->labels.empty()) found->who->labels = container.labels;
    } else {
      note_missing_cgroup(container.id, container.name);
    }
  }
  std::erase_if(cgroup_misses_, [&](const auto& entry) { return !present.contains(entry.first); });
}

MetricsSnapshot Supervisor::snapshot() const {
  MetricsSnapshot snapshot = snapshot_of(sampler_);
  snapshot.limits = limits_.counts();
  snapshot.engine_up = engine_trouble_.empty();

  for (MetricsSnapshot::Container& container : snapshot.containers) {
    if (labelled_.describe(container)) continue;
    const auto attempt = sampler_.find(container.id)->who->attempt;
    const AttemptRecord* record = attempt ? parts_.agent.find(*attempt) : nullptr;
    if (record == nullptr) continue;
    container.job = record->assignment.job_name;
    container.task = record->assignment.spec->name;
    container.kind = record->assignment.kind;
    container.request = record->status.request;
    container.limit = record->status.limit;
    container.resizable = !pinned_.contains(*attempt) && !limits_.advises();
    const Limits::Standing* standing = limits_.find(*attempt);
    if (standing == nullptr) continue;
    container.advised = standing->advised;
    // The state machine goes on choosing limits for its tasks while none is written.
    if (limits_.advises()) container.limit = standing->resizable ? standing->limit : container.request;
  }
  return snapshot;
}

}  // namespace wattle::agent
