#pragma once

#include <map>
#include <set>
#include <thread>
#include <vector>

#include "agent/daemon/cgroups/limits.hpp"
#include "agent/daemon/engine/health_checks.hpp"
#include "agent/daemon/engine/runner.hpp"
#include "agent/daemon/engine/survey.hpp"
#include "agent/daemon/labelled.hpp"
#include "agent/daemon/metering.hpp"
#include "agent/daemon/metrics/metrics.hpp"
#include "agent/daemon/moves/offers.hpp"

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
    Metering& metering;
    platform::Mailbox& mailbox;
    const platform::AgentConfig& config;
    const std::filesystem::path& state_folder;
    HealthChecks& health_checks;
  };

  Supervisor(Parts parts, Host host, LimitKeeper keeper);

  Runner& runner() { return runner_; }
  Limits& limits() { return limits_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  ServiceWatch& services() { return services_; }

  void stop(Stop stop);
  void expect(const Arrival& arrival) { runner_.expect(arrival); }
  void offer(const std::vector<Offer>& offers) { offers_.replace(offers); }

  /// Call it every second.
  void tick(Time now);
  /// Call it after each of the sampler's samples.
  void on_sample(Time now);

  /// Why no container can be started now; empty if one can.
  [[nodiscard]] const std::string& engine_trouble() const { return engine_trouble_; }
  [[nodiscard]] MetricsSnapshot snapshot() const;

 private:
  void on_sighted(AttemptId attempt, const TaskContainer& found);
  ContainerSighting book_usage(AttemptId attempt, const TaskContainer& found);
  void track(AttemptId attempt, const TaskContainer& container);
  void untrack(AttemptId attempt);
  void note_missing_cgroup(const std::string& id, const std::string& name);
  void pin(AttemptId attempt);
  [[nodiscard]] const SampledContainer* sampled(AttemptId attempt) const;

  // In moves/supervision.cpp.
  void ask_about_checkpoints();
  [[nodiscard]] std::optional<Description> description_of(AttemptId attempt) const;
  void on_handed_over(AttemptId attempt, const HandOver& result);

  void on_event(const std::string& name);
  void explain_events(Time now);
  void begin_survey(Time now);
  void on_survey(const EngineResult<Survey>& survey);
  void review_own(const Survey& survey);
  void review_foreign(const Survey& survey);
  void list_images(Time now);

  Parts parts_;
  Host host_;
  Sampler& sampler_;
  struct Tracked {
    std::string id;
    std::string image_id;
    std::uint64_t inode = 0;  ///< Of the group whose limit is kept.
    int early_looks = 0;      ///< That found it running, although its processes had ended.
  };
  std::map<AttemptId, Tracked> tracked_;  ///< The attempts that were seen running.
  std::set<AttemptId> pinned_;
  std::map<std::string, int> cgroup_misses_;  ///< By id.
  std::set<std::string> elsewhere_;
  std::string engine_trouble_ = "the container engine has not answered yet";
  int failed_surveys_ = 0;
  bool surveying_ = false;
  Time surveyed_;
  Time survey_due_;
  Time images_due_;
  bool listing_images_ = false;
  std::map<std::string, Time> unexplained_;  ///< The names in events about others' containers.
  bool knows_of_checkpoints_ = false;
  std::set<AttemptId> hand_overs_;  ///< Those that wait for that.

  Limits limits_;
  ServiceWatch services_;
  LabelledContainers labelled_;
  Moves moves_;
  CheckpointOffers offers_;
  Runner runner_;
  platform::Workers surveyor_;
  std::jthread events_;
};

}  // namespace wattle::agent
