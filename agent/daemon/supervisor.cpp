#include "agent/daemon/supervisor.hpp"

#include <csignal>

#include "agent/daemon/pause.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;
using Since = Sampler::Since;

constexpr Duration survey_period = 10s;
constexpr Duration event_reconnect_delay = 5s;
// The first miss is usually a container that has just ended.
constexpr int misses_before_a_warning = 3;

}  // namespace

Supervisor::Supervisor(Parts parts, Host host, Sampler sampler, LimitKeeper keeper)
    : parts_(parts),
      host_(std::move(host)),
      sampler_(std::move(sampler)),
      limits_(std::move(keeper), parts.mailbox,
              {.owner_changed =
                   [this](AttemptId attempt, std::optional<Cores> limit) {
                     parts_.agent.on_owner_limit(attempt, limit.value_or(host_.facts.capacity.cores),
                                                 platform::now());
                   },
               .not_resizable = [this](AttemptId attempt) { pin(attempt); }}),
      runner_(parts.tasks, parts.mailbox,
              {.prepared = [this](AttemptId attempt) { parts_.agent.on_prepared(attempt); },
               .started =
                   [this](AttemptId attempt, const TaskContainer& found) {
                     log::info("{} started", container_name(attempt));
                     parts_.agent.on_started(attempt, found.sighting.started.value_or(platform::now()));
                     on_sighted(attempt, found, Since::its_start);
                   },
               .sighted = [this](AttemptId attempt,
                                 const TaskContainer& found) { on_sighted(attempt, found, Since::now); },
               .ended =
                   [this](AttemptId attempt, const Outcome& outcome) {
                     log::warning("{} did not start: {}", container_name(attempt), outcome.detail);
                     parts_.agent.on_ended(attempt, outcome, platform::now());
                   },
               .removed = [this](AttemptId attempt) { parts_.agent.on_removed(attempt); }}),
      surveyor_(1, parts.mailbox),
      events_([this](const std::stop_token& stop) {
        do {
          (void)parts_.engine.events(
              [this](const std::string& name) { parts_.mailbox.post([this, name] { on_event(name); }); });
          parts_.mailbox.post([this] { survey_due_ = {}; });
        } while (pause(stop, event_reconnect_delay));
      }) {}

void Supervisor::tick(Time now) {
  sample();
  limits_.reconcile();
  runner_.retry();
  if (now >= survey_due_ && !surveying_) begin_survey(now);
  // The engine learns of an exit a little after we do.
  for (const auto& [attempt, id] : ids_) {
    const SampledContainer* found = sampled(attempt);
    if (found != nullptr ? !found->counters : cgroup_misses_[id] < misses_before_a_warning)
      runner_.look(attempt);
  }
}

void Supervisor::sample() {
  const Moment now = Moment::now();
  sampler_.sample(now);
  if (const auto energy = sampler_.meter().energy()) parts_.agent.on_host_energy(*energy);
  for (const auto& entry : sampler_.containers()) {
    const SampledContainer& found = entry.second;
    if (found.container.attempt)
      parts_.agent.on_usage(*found.container.attempt, found.usage, found.energy, now.time);
  }
}

std::vector<platform::Watch> Supervisor::exit_watches() const {
  std::vector<platform::Watch> watches;
  for (const auto& entry : sampler_.containers()) watches.push_back({.fd = entry.second.exit_signal.get()});
  return watches;
}

void Supervisor::on_exits(std::span<const platform::Watch> watches) {
  bool any = false;
  auto watch = watches.begin();
  for (const auto& [id, found] : sampler_.containers()) {
    if (!watch++->readable) continue;
    any = true;
    sampler_.note_exit(id);
    if (found.container.attempt) runner_.look(*found.container.attempt);
  }
  if (any) sample();
}

const SampledContainer* Supervisor::sampled(AttemptId attempt) const {
  const auto id = ids_.find(attempt);
  if (id == ids_.end()) return nullptr;
  const auto found = sampler_.containers().find(id->second);
  return found == sampler_.containers().end() ? nullptr : &found->second;
}

void Supervisor::on_sighted(AttemptId attempt, const TaskContainer& found, Since since) {
  const bool running = found.sighting.state == ContainerSighting::State::running;
  ContainerSighting sighting = found.sighting;
  // Podman 4.3 does not always say so itself.
  if (const SampledContainer* last = sampled(attempt);
      last != nullptr && last->out_of_memory && sighting.outcome.exit_code == 128 + SIGKILL)
    sighting.outcome.ending = Ending::out_of_memory;
  if (!running) untrack(attempt);
  parts_.agent.on_sighting(attempt, sighting, platform::now());
  if (running) track(attempt, found, since);
}

void Supervisor::track(AttemptId attempt, const TaskContainer& found, Since since) {
  const AttemptRecord* record = parts_.agent.find(attempt);
  if (record == nullptr || record->status.phase != AttemptPhase::running) return;
  ids_[attempt] = found.id;
  // Another process means that someone restarted the container.
  if (const SampledContainer* known = sampled(attempt); known != nullptr && known->container.pid == found.pid)
    return;
  const AttemptStatus& status = record->status;
  if (!add_to_sampler({found.id, container_name(attempt), found.pid, attempt}, since,
                      status.consumed.energy)) {
    if (cgroup_misses_[found.id] >= misses_before_a_warning) pin(attempt);
    return;
  }
  limits_.adopt(attempt, sampled(attempt)->group.cpu, status.request);
  if (status.limit != status.request) limits_.want(attempt, status.limit);
}

void Supervisor::untrack(AttemptId attempt) {
  const auto id = ids_.find(attempt);
  if (id == ids_.end()) return;
  if (const SampledContainer* found = sampled(attempt); found != nullptr && found->counters) sample();
  log::info("{} ended", container_name(attempt));
  sampler_.remove(id->second);
  limits_.release(attempt);
  cgroup_misses_.erase(id->second);
  pinned_.erase(attempt);
  ids_.erase(id);
}

bool Supervisor::add_to_sampler(const RunningContainer& container, Since since,
                                std::optional<Joules> earlier) {
  if (sampler_.add(container, since, earlier) != nullptr) return true;
  if (++cgroup_misses_[container.id] == misses_before_a_warning)
    log::warning(
        "the engine lists {}, but its cgroup is not found, so it is not measured; run the agent in "
        "the engine's PID and cgroup namespaces",
        container.name);
  return false;
}

// A ceiling at the request keeps the policy from counting on cores that it cannot give.
void Supervisor::pin(AttemptId attempt) {
  const AttemptRecord* record = parts_.agent.find(attempt);
  if (record != nullptr && ids_.contains(attempt) && pinned_.insert(attempt).second)
    parts_.agent.on_owner_limit(attempt, record->status.request, platform::now());
}

void Supervisor::on_event(const std::string& name) {
  const auto attempt = attempt_named(name);
  if (!attempt)
    survey_due_ = {};
  else if (ids_.contains(*attempt))
    runner_.look(*attempt);
}

void Supervisor::begin_survey(Time now) {
  surveying_ = true;
  survey_due_ = now + survey_period;
  std::set<std::string> known;
  for (const auto& [id, found] : sampler_.containers())
    if (found.counters) known.insert(id);
  surveyor_.run(
      [this, known, elsewhere = elsewhere_] {
        return survey(parts_.engine, parts_.tasks, host_, known, elsewhere);
      },
      [this](const EngineResult<Survey>& result) { on_survey(result); });
}

void Supervisor::on_survey(const EngineResult<Survey>& survey) {
  surveying_ = false;
  if (!survey) {
    engine_trouble_ = describe(survey.error().error);
    if (!std::exchange(said_engine_is_down_, true)) log::warning("{}", engine_trouble_);
    survey_due_ = {};
    return;
  }
  engine_trouble_.clear();
  if (std::exchange(said_engine_is_down_, false)) log::info("the container engine answers again");
  elsewhere_ = survey->elsewhere;
  review_own(*survey);
  review_foreign(*survey);
}

void Supervisor::review_own(const Survey& survey) {
  std::set<AttemptId> running;
  for (const Survey::Own& own : survey.own) {
    if (own.running)
      running.insert(own.attempt);
    else if (parts_.agent.find(own.attempt) == nullptr)
      runner_.remove_if_unused(own.attempt);
  }
  for (const AttemptId attempt : parts_.agent.watched())
    if (!running.contains(attempt) || !ids_.contains(attempt)) runner_.look(attempt);
}

void Supervisor::review_foreign(const Survey& survey) {
  std::set<std::string> present;
  for (const auto& entry : ids_) present.insert(entry.second);
  for (const RunningContainer& container : survey.foreign) {
    present.insert(container.id);
    if (container.pid != 0) add_to_sampler(container, Since::now, std::nullopt);
  }
  std::vector<std::string> gone;
  for (const auto& entry : sampler_.containers())
    if (!present.contains(entry.first)) gone.push_back(entry.first);
  for (const std::string& id : gone) sampler_.remove(id);
  std::erase_if(cgroup_misses_, [&](const auto& entry) { return !present.contains(entry.first); });
}

MetricsSnapshot Supervisor::snapshot() const {
  MetricsSnapshot snapshot = snapshot_of(sampler_);
  snapshot.limits = limits_.counts();
  snapshot.engine_up = engine_trouble_.empty();
  auto entry = sampler_.containers().begin();
  for (MetricsSnapshot::Container& container : snapshot.containers) {
    const auto attempt = entry++->second.container.attempt;
    const AttemptRecord* record = attempt ? parts_.agent.find(*attempt) : nullptr;
    if (record == nullptr) continue;
    container.job = record->assignment.job_name;
    container.task = record->assignment.spec->name;
    container.request = record->status.request;
    container.limit = record->status.limit;
    container.resizable = !pinned_.contains(*attempt);
  }
  return snapshot;
}

}  // namespace wattle::agent
