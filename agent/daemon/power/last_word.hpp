#pragma once

#include <memory>
#include <optional>

#include "agent/daemon/power/objections.hpp"
#include "agent/daemon/power/sleep_watch.hpp"
#include "agent/host/accounting/sampler.hpp"
#include "agent/logic/agent.hpp"
#include "platform/workers.hpp"

namespace wattle::agent {

/// Answers requests to go down, and takes the host down if a second look, at the last moment, agrees with the
/// first. Between the two it runs the site's pause command. It belongs to the loop's thread. Close the engine
/// before destroying it.
class LastWord {
 public:
  struct Parts {
    Agent& agent;
    const platform::AgentConfig& config;
    const Machine& machine;
    const Sampler& sampler;
    std::shared_ptr<platform::Mailbox> mailbox;
    std::function<EngineResult<Survey>()> ask_engine;  ///< Called on a worker.
  };

  explicit LastWord(Parts parts) : parts_(std::move(parts)) {}

  /// Call it after the state machine has had these orders.
  void on_orders(const HostOrders& orders, Time now);
  void check(const CheckShutdown& check);
  /// What was agreed under the old `[power]` no longer stands.
  void on_new_rules();
  /// The same for what was agreed with an earlier coordinator. The next may count its requests from lower
  /// down.
  void on_new_identity(Time now);
  /// The state machine has agreed to the latest request.
  void go_down(Time now);
  /// Call it after the coordinator's orders have been read, so that a withdrawal comes first.
  void advance(Time now);
  [[nodiscard]] Time next_wakeup(Time now) const;

  /// Call it first after each wait. From when it is true, the coordinator must hear nothing more from this
  /// process: it would take a report under the old boot for a host that never slept.
  bool has_slept(Time now);
  /// Time to begin anew.
  [[nodiscard]] bool has_resumed() const { return resumed_; }

  /// Not empty while a shutdown that was withdrawn too late may still happen.
  [[nodiscard]] std::string_view trouble(Time now) const;

 private:
  using Sentences = std::vector<std::string>;
  enum class Step { none, agreed, looking, cleared, begun };

  void look_next();
  void look(const CheckShutdown& check, bool pauses_first, std::function<void(Sentences)> done);
  void resume_if_due(Time now);
  platform::Workers& worker();
  void on_last_look(const Sentences& objections);
  void begin(Time now);
  void on_returned(std::uint64_t request, bool sleep, const Result<>& result);
  void call_off(const Error& why);

  Parts parts_;
  ShutdownRequest request_;  ///< The latest that was no rehearsal.
  Step step_ = Step::none;
  Time step_time_;  ///< When the last look is due, or when the shutdown began.
  Time may_go_down_until_;

  // A slow veto command must not make checks queue up, so only the latest of each kind waits.
  std::optional<CheckShutdown> waiting_request_;
  std::optional<CheckShutdown> waiting_rehearsal_;
  bool looking_ = false;
  Sentences logged_;

  Time resume_due_;  ///< At once, since the host may have been paused before it went down.
  std::string resume_trouble_;

  std::optional<SleepWatch> sleep_;
  bool suspend_runs_ = false;
  bool resumed_ = false;
  std::optional<platform::Workers> worker_;
};

}  // namespace wattle::agent
