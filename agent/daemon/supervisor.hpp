#pragma once

#include <map>
#include <set>
#include <thread>
#include <vector>

#include "agent/daemon/cgroups/limits.hpp"
#include "agent/daemon/engine/runner.hpp"
#include "agent/daemon/engine/survey.hpp"
#include "agent/daemon/metrics.hpp"
#include "platform/poll.hpp"

namespace wattle::agent {

/// Keeps the state machine informed of the host's containers: which run, what they use, and when they end.
/// It belongs to the loop's thread. Close the engine before destroying it.
///
/// An exit shows first as its process's descriptor, then as an event, and at the latest in the survey. Each
/// of these is only a reason to ask the engine.
class Supervisor {
 public:
  struct Parts {
    Agent& agent;
    Engine& engine;
    TaskContainers& tasks;
    platform::Mailbox& mailbox;
  };

  Supervisor(Parts parts, Host host, Sampler sampler, LimitKeeper keeper);

  Runner& runner() { return runner_; }
  Limits& limits() { return limits_; }

  /// Call it every second.
  void tick(Time now);
  /// Gives the state machine fresh counters.
  void sample();

  /// To poll, and to hand back before anything else is called.
  [[nodiscard]] std::vector<platform::Watch> exit_watches() const;
  void on_exits(std::span<const platform::Watch> watches);

  /// Why no container can be started now; empty if one can.
  [[nodiscard]] const std::string& engine_trouble() const { return engine_trouble_; }
  [[nodiscard]] MetricsSnapshot snapshot() const;

 private:
  void on_sighted(AttemptId attempt, const TaskContainer& found, Sampler::Since since);
  void track(AttemptId attempt, const TaskContainer& found, Sampler::Since since);
  void untrack(AttemptId attempt);
  bool add_to_sampler(const RunningContainer& container, Sampler::Since since, std::optional<Joules> earlier);
  void pin(AttemptId attempt);
  [[nodiscard]] const SampledContainer* sampled(AttemptId attempt) const;

  void on_event(const std::string& name);
  void begin_survey(Time now);
  void on_survey(const EngineResult<Survey>& survey);
  void review_own(const Survey& survey);
  void review_foreign(const Survey& survey);

  Parts parts_;
  Host host_;
  Sampler sampler_;
  std::map<AttemptId, std::string> ids_;  ///< Of the attempts that were seen running.
  std::set<AttemptId> pinned_;
  std::map<std::string, int> cgroup_misses_;  ///< By id.
  std::set<std::string> elsewhere_;
  std::string engine_trouble_ = "the container engine has not answered yet";
  bool said_engine_is_down_ = false;
  bool surveying_ = false;
  Time survey_due_;

  Limits limits_;
  Runner runner_;
  platform::Workers surveyor_;
  std::jthread events_;
};

}  // namespace wattle::agent
