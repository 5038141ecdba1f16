#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "agent/daemon/engine/task_containers.hpp"
#include "agent/daemon/moves/moves.hpp"
#include "platform/workers.hpp"

namespace wattle::agent {

/// Carries out the state machine's wishes for containers, on workers. It belongs to the loop's thread.
///
/// An attempt's steps run one at a time, and each answer is delivered before the next step begins, so no
/// answer is older than one that came before it.
class Runner {
 public:
  struct Listener {
    std::function<void(AttemptId)> prepared;
    std::function<void(AttemptId, const TaskContainer&)> started;
    std::function<void(AttemptId, const TaskContainer&)> sighted;
    std::function<void(AttemptId, const Outcome&)> ended;
    std::function<void(AttemptId)> removed;
    std::function<void(AttemptId, const std::string& refusal)> expected;
    std::function<void(AttemptId, const HandOver&)> handed_over;
  };

  Runner(TaskContainers& containers, Moves& moves, platform::Mailbox& mailbox, Listener listener);

  ~Runner();

  void prepare(const Assignment& assignment);
  void start(AttemptId attempt);
  void stop(AttemptId attempt) { add(attempt, {Kind::stop}); }
  void look(AttemptId attempt) { add(attempt, {Kind::look}); }
  void remove(AttemptId attempt);
  void expect(const Arrival& arrival) { add(arrival.from, {.kind = Kind::expect, .arrival = arrival}); }
  /// `memory` is what its container uses.
  void hand_over(const Assignment& assignment, Bytes memory) {
    add(assignment.attempt, {.kind = Kind::hand_over, .assignment = assignment, .memory = memory});
  }
  /// For a container that a crash left without a record. It goes only if it has never run.
  void remove_if_unused(AttemptId attempt) { add(attempt, {Kind::remove_if_unused}); }

  /// Repeats the steps that must not be given up and got no answer. Call it every second.
  void retry();

  /// Whether a hand-over or a restore is under way, during which Podman lists no containers.
  [[nodiscard]] bool holds_the_engine() const;

 private:
  enum class Kind {
    create,
    pull,
    start,
    stop,
    look,
    remove,
    remove_if_unused,
    expect,
    hand_over,
    fetch,
    restore
  };
  struct Step {
    Kind kind;
    Assignment assignment;
    Arrival arrival;
    Bytes memory;
    std::stop_source cancel;
    int tries = 0;
  };
  struct Lane {
    std::deque<Step> steps;
    bool busy = false;
  };
  /// What a worker hands back to run on the loop. It returns false to have the step repeated.
  using Answer = std::function<bool()>;

  void add(AttemptId attempt, Step step);
  platform::Workers& workers_for(Kind kind);
  void begin(AttemptId attempt, Lane& lane);
  void finish(AttemptId attempt, const Answer& answer);

  // These run on workers.
  Answer perform(AttemptId attempt, const Step& step);
  Answer create(AttemptId attempt, const Step& step);
  Answer start_once(AttemptId attempt, const Step& step);
  Answer expected(const Step& step);
  Answer prepared(AttemptId attempt, const std::optional<Outcome>& outcome);
  Answer handed_over(const Step& step);
  Answer sight(AttemptId attempt, const EngineResult<TaskContainer>& found);

  TaskContainers& containers_;
  Moves& moves_;
  platform::Mailbox& mailbox_;
  Listener listener_;
  std::map<AttemptId, Lane> lanes_;
  std::map<AttemptId, Assignment> to_restore_;
  // A pull can take an hour and a stop its whole grace, so neither shares threads with the rest.
  // Each set starts when it is first needed.
  std::optional<platform::Workers> quick_;
  std::optional<platform::Workers> stops_;
  std::optional<platform::Workers> pulls_;
  std::optional<platform::Workers> arrivals_;
  std::optional<platform::Workers> fetches_;
  std::optional<platform::Workers> paused_;  ///< Hand-overs and restores.
};

}  // namespace wattle::agent
