#include "agent/daemon/engine/runner.hpp"

#include <algorithm>

#include "platform/log.hpp"

namespace wattle::agent {
namespace {

using State = ContainerSighting::State;

// A pull that breaks the connection this often will not get better.
constexpr int most_pull_tries = 5;

bool done() { return true; }
bool again() { return false; }

// The survey reports an engine that does not answer, once.
void mention(const EngineError& failure) {
  if (!failure.unanswered()) platform::log::warning("{}", describe(failure.error));
}

}  // namespace

Runner::Runner(TaskContainers& containers, Moves& moves, platform::Mailbox& mailbox, Listener listener)
    : containers_(containers), moves_(moves), mailbox_(mailbox), listener_(std::move(listener)) {}

Runner::~Runner() {
  for (auto& entry : lanes_) entry.second.steps.front().cancel.request_stop();
}

void Runner::prepare(const Assignment& assignment) {
  if (restores(assignment)) to_restore_[assignment.attempt] = assignment;
  add(assignment.attempt, {restores(assignment) ? Kind::fetch : Kind::create, assignment});
}

void Runner::start(AttemptId attempt) {
  const auto waiting = to_restore_.extract(attempt);
  add(attempt, waiting ? Step{Kind::restore, waiting.mapped()} : Step{Kind::start});
}

void Runner::remove(AttemptId attempt) {
  to_restore_.erase(attempt);
  add(attempt, {Kind::remove});
  // A transfer could go on for an hour.
  lanes_.at(attempt).steps.front().cancel.request_stop();
}

bool Runner::holds_the_engine() const {
  return std::ranges::any_of(lanes_, [](const auto& entry) {
    const Kind kind = entry.second.steps.front().kind;
    return entry.second.busy && (kind == Kind::hand_over || kind == Kind::restore);
  });
}

void Runner::add(AttemptId attempt, Step step) {
  Lane& lane = lanes_[attempt];
  // A second hand-over would stop a task that the first has just said runs on.
  const auto waiting = lane.steps.begin() + (lane.busy && step.kind != Kind::hand_over ? 1 : 0);
  if (std::any_of(waiting, lane.steps.end(), [&](const Step& other) { return other.kind == step.kind; }))
    return;
  lane.steps.push_back(std::move(step));
  if (lane.steps.size() == 1) begin(attempt, lane);
}

void Runner::retry() {
  for (auto& [attempt, lane] : lanes_)
    if (!lane.busy) begin(attempt, lane);
}

platform::Workers& Runner::workers_for(Kind kind) {
  auto* workers = &quick_;
  if (kind == Kind::pull) workers = &pulls_;
  if (kind == Kind::stop) workers = &stops_;
  if (kind == Kind::expect) workers = &arrivals_;
  if (kind == Kind::fetch) workers = &fetches_;
  if (kind == Kind::hand_over || kind == Kind::restore) workers = &paused_;
  if (!*workers) workers->emplace(kind == Kind::pull ? 2 : 4, mailbox_);
  return **workers;
}

void Runner::begin(AttemptId attempt, Lane& lane) {
  lane.busy = true;
  Step& step = lane.steps.front();
  ++step.tries;
  workers_for(step.kind).run([this, attempt, step] { return perform(attempt, step); },
                             [this, attempt](const Answer& answer) { finish(attempt, answer); });
}

void Runner::finish(AttemptId attempt, const Answer& answer) {
  const bool complete = answer();
  Lane& lane = lanes_.at(attempt);
  lane.busy = false;
  if (!complete) return;
  lane.steps.pop_front();
  if (lane.steps.empty())
    lanes_.erase(attempt);
  else
    begin(attempt, lane);
}

Runner::Answer Runner::perform(AttemptId attempt, const Step& step) {
  switch (step.kind) {
    case Kind::create:
    case Kind::pull: return create(attempt, step);
    case Kind::fetch: {
      const auto fetched = moves_.fetch(step.assignment, step.cancel.get_token());
      return fetched ? prepared(attempt, *fetched) : again;
    }
    case Kind::restore:
    case Kind::start: return start_once(attempt, step);
    case Kind::look: return sight(attempt, moves_.look(attempt));
    case Kind::stop: return sight(attempt, containers_.stop(attempt));
    case Kind::expect: return expected(step);
    case Kind::hand_over: return handed_over(step);
    case Kind::remove_if_unused: {
      const auto found = containers_.look(attempt);
      if (!found || found->sighting.state != State::created) return done;
      break;
    }
    case Kind::remove: break;
  }
  const auto removed = moves_.remove(attempt);
  if (!removed) mention(removed.error());
  if (!removed.value_or(false)) return done;
  return [this, attempt] {
    listener_.removed(attempt);
    return true;
  };
}

Runner::Answer Runner::create(AttemptId attempt, const Step& step) {
  const bool pulling = step.kind == Kind::pull;
  const auto created =
      pulling ? containers_.pull_and_create(step.assignment) : containers_.create(step.assignment);
  if (!created && created.error().unanswered() && (!pulling || step.tries < most_pull_tries)) return again;
  if (!created && created.error().not_found() && !pulling)
    return [this, attempt, assignment = step.assignment] {
      auto& steps = lanes_.at(attempt).steps;
      steps.insert(steps.begin() + 1, {Kind::pull, assignment});
      return true;
    };
  return prepared(
      attempt,
      created ? *created : Outcome{.ending = Ending::not_started, .detail = describe(created.error().error)});
}

Runner::Answer Runner::prepared(AttemptId attempt, const std::optional<Outcome>& outcome) {
  return [this, attempt, outcome] {
    outcome ? listener_.ended(attempt, *outcome) : listener_.prepared(attempt);
    return true;
  };
}

Runner::Answer Runner::start_once(AttemptId attempt, const Step& step) {
  const auto found = step.kind == Kind::restore ? moves_.restore(step.assignment, step.tries)
                     : step.tries == 1          ? containers_.start(attempt)
                                                : containers_.start_again(attempt);
  if (!found) {
    if (step.tries == 1) mention(found.error());
    return again;
  }
  return [this, attempt, found = *found] {
    if (found.sighting.state == State::missing) {
      listener_.ended(attempt, {.ending = Ending::lost, .detail = "its container was removed as it started"});
    } else if (found.sighting.started || found.sighting.state == State::running) {
      listener_.started(attempt, found);
    } else {
      listener_.ended(attempt, found.sighting.outcome);
    }
    return true;
  };
}

Runner::Answer Runner::expected(const Step& step) {
  const Result<> ready = moves_.expect(step.arrival, step.cancel.get_token());
  return [this, from = step.arrival.from, refusal = ready ? "" : describe(ready.error())] {
    listener_.expected(from, refusal);
    return true;
  };
}

Runner::Answer Runner::handed_over(const Step& step) {
  const auto result = moves_.hand_over(step.assignment, step.memory, step.cancel.get_token());
  if (!result) {
    if (step.tries == 1) mention(result.error());
    return again;
  }
  return [this, attempt = step.assignment.attempt, result = *result] {
    listener_.handed_over(attempt, result);
    return true;
  };
}

// Looks and stops are asked for again as long as they are needed, so a failed one is dropped.
Runner::Answer Runner::sight(AttemptId attempt, const EngineResult<TaskContainer>& found) {
  if (!found) {
    mention(found.error());
    return done;
  }
  return [this, attempt, found = *found] {
    listener_.sighted(attempt, found);
    return true;
  };
}

}  // namespace wattle::agent
