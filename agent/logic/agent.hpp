#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/logic/effects.hpp"
#include "agent/logic/scaler.hpp"
#include "core/flat.hpp"
#include "core/messages.hpp"

namespace wattle::agent {

struct AgentSetup {
  HostFacts facts;
  std::uint64_t boot = 1;   ///< Greater at each start of the agent.
  std::string kernel_boot;  ///< Tells a restart of the agent from one of the machine.
  std::string scaling = "qmix";
  Duration slot = 30s;
  Duration heartbeat = 5s;
  ScalingFactory make_policy;
  ScalerRules scaler_rules;
  /// A simulation in which nothing crashes can do without `Save` effects.
  bool keeps_records = true;
  /// Its driver does not carry out `Resize` effects, so reports go on showing the limits that tasks have.
  bool advises = false;
};

/// Labelled containers have ids from here on, far above any attempt's. They mean nothing outside this
/// process.
inline constexpr AttemptId first_labelled{std::uint64_t{1} << 63};
constexpr bool is_labelled(AttemptId id) { return id >= first_labelled; }

/// What the engine says about an attempt's container.
struct ContainerSighting {
  enum class State { missing, created, running, exited };

  State state = State::missing;
  std::optional<Time> started;
  std::optional<Time> ended;  ///< Absent if the engine did not see it end, as after a power cut.
  Outcome outcome;            ///< If it has exited.
};

struct GpuSighting {
  std::string id;
  bool busy = false;  ///< Some program computes on it, or it cannot be asked.
};

/// One host's state machine. It does no I/O: call the `on_…` functions as things happen, then `advance`,
/// and carry out the effects that it returns, in order. The daemon and the simulator both drive this class.
class Agent {
 public:
  /// `saved` is what earlier `Save` effects left. Nothing is done for a saved attempt that has not ended
  /// until `on_sighting` has told what became of its container.
  static Result<Agent> create(AgentSetup setup, std::vector<AttemptRecord> saved, Time now);

  void on_orders(const HostOrders& orders, Time now);
  void on_saved(WriteId through);
  /// Of `facts`, it takes the labels, the allow-list and the ways to go down.
  void on_reloaded(const HostFacts& facts, std::string scaling, ScalingFactory make_policy);
  void on_advising(bool advises);

  void on_prepared(AttemptId attempt);
  void on_started(AttemptId attempt, Time now);
  void on_ended(AttemptId attempt, Outcome outcome, Time now);
  /// For recovery after a restart, and for running attempts whenever the engine has been asked.
  void on_sighting(AttemptId attempt, const ContainerSighting& sighting, Time now);
  void on_logs_collected(AttemptId attempt);
  void on_removed(AttemptId attempt);
  /// `refusal` is empty if the task can come.
  void on_expected(AttemptId from, std::string refusal);
  void on_hand_over_failed(AttemptId attempt, std::string why);
  /// `unknown` if the engine could not be asked, which says nothing of the task.
  void on_health(AttemptId attempt, Health health, Time now);

  /// Counters since the container started. Give fresh ones when `next_decision` is due, and the last
  /// before `on_ended`. `energy` goes on from the saved figure after a restart.
  void on_usage(AttemptId attempt, const Usage& usage, std::optional<Joules> energy, Time now);
  void on_gpu_energy(AttemptId attempt, Joules energy);
  /// It goes out with the next report.
  void on_footprint(AttemptId attempt, const Footprint& footprint);
  void on_host_energy(const HostEnergy& energy) { energy_ = energy; }
  // Both go out with the next report.
  void on_fitted_curve(const FittedCurve& fitted) { setup_.facts.fitted = fitted; }
  void on_flows(std::vector<Flow> flows) { flows_ = std::move(flows); }
  // Each goes out at once if it is news.
  void on_checkpoint_facts(const std::optional<CheckpointFacts>& facts);
  void on_segments(const std::vector<Segment>& segments);
  void on_images(const std::vector<ImageKey>& images);
  /// All that the host offers.
  void on_gpus(const std::vector<GpuSighting>& gpus, Time now);
  /// `trouble` is empty if the packet left.
  void on_relayed(const std::string& trouble);
  void on_owner_limit(AttemptId attempt, Cores limit, Time now);
  /// Why the host can take no work, such as an engine that does not answer; empty once it can.
  void on_readiness(const std::string& not_ready);

  /// Takes up a running container that it did not start, and keeps its request from tasks. The id that it
  /// returns is for `on_usage`, `on_owner_limit` and `Resize`.
  AttemptId on_labelled(const ContainerTerms& terms, Time now);
  void on_labelled_gone(AttemptId id, Time now);
  [[nodiscard]] bool needs_close_watch(AttemptId id, Time now) const {
    return scaler_.needs_close_watch(id, now);
  }

  void on_shutdown_checked(std::uint64_t request, std::vector<std::string> objections, Time now);
  void on_shutdown_failed(const Error& error);

  /// Does all that is due by `now`, and hands over the effects of that and of the events before it.
  [[nodiscard]] std::vector<Effect> advance(Time now);
  /// `advance` in two halves, for a driver that answers effects at once: it takes steps until there are none
  /// left, and so sends one report where a real host sends several.
  [[nodiscard]] std::vector<Effect> take_steps(Time now);
  [[nodiscard]] std::vector<Effect> report_if_due(Time now);
  /// When to call `advance` if nothing happens first.
  [[nodiscard]] Time next_wakeup() const;
  [[nodiscard]] Time next_decision() const { return scaler_.next_decision(); }

  /// Null if the attempt is not, or no longer, known.
  [[nodiscard]] const AttemptRecord* find(AttemptId attempt) const;
  /// The attempts that `on_sighting` is wanted for.
  [[nodiscard]] std::vector<AttemptId> watched() const;

 private:
  struct Attempt {
    AttemptRecord record;
    WriteId saved_by{};  ///< The write that holds its latest change.
    Time saved_at;
    bool recovering = false;  ///< Saved by an earlier process, and its container not yet seen.
    bool start_sent = false;
    bool followed = false;
    bool forgotten = false;
    bool stop_after_move = false;  ///< It was told to stop while it was being handed over.
    Time ask_again;                ///< When its Stop or Remove is due next.
    Time health_due = never;       ///< `never` while a check runs.
    std::uint32_t failed_checks = 0;
  };

  struct Gpu {
    GpuSighting seen;
    Time released;  ///< By the last attempt that had it.
  };

  struct Guarantee {
    Cores minimum;  ///< By its label.
    Cores request;  ///< Less, if its owner's limit is.
  };

  Agent(AgentSetup setup, std::unique_ptr<ScalingPolicy> policy, Time now);

  Attempt& hold(Attempt attempt);
  Attempt* lookup(AttemptId attempt);
  /// Null also if it is in another phase.
  Attempt* lookup(AttemptId attempt, AttemptPhase phase);
  void adopt_settings(const HostOrders& orders, Time now);
  void choose_policy();
  [[nodiscard]] bool holds_back() const { return hands_off_ || setup_.advises; }
  void admit(const Assignment& assignment, bool also_stopped, Time now);
  void stop(Attempt& attempt, Ending cause, Time now);
  void recover(Attempt& attempt, const ContainerSighting& sighting, Time now);
  void mark_running(Attempt& attempt, Time started, Time now);
  void mark_ended(Attempt& attempt, Outcome outcome, Time ended, Time now);
  void set_phase(Attempt& attempt, AttemptPhase phase);
  void save(Attempt& attempt);
  void save_later(AttemptId attempt);
  void drive_due(Time now);
  [[nodiscard]] bool drive(Attempt& attempt, Time now);
  void rescale(Time now);
  /// Returns when the next check is due.
  Time check_health(Attempt& attempt, Time now);
  /// The first that no attempt holds and no stranger uses; fewer if there are not that many.
  [[nodiscard]] std::vector<std::string> free_gpus(std::int32_t count) const;
  void release_gpus(const AttemptStatus& status, Time now);
  [[nodiscard]] bool is_held(const Gpu& gpu) const;
  [[nodiscard]] std::int32_t gpus_in_outside_use() const;
  void on_labelled_owner_limit(AttemptId id, Cores limit, Time now);
  [[nodiscard]] Cores cores_for_tasks() const;
  void follow_moves(const HostOrders& orders, Time now);
  void consider_rehearsal(const std::optional<ShutdownRequest>& request);
  void consider_shutdown(const std::optional<ShutdownRequest>& request, Time now);
  [[nodiscard]] std::vector<std::string> own_objections(const ShutdownRequest& request, Time now) const;
  void answer_shutdown(std::vector<std::string> objections);
  template <class Fact>
  void learn(Fact& known, const Fact& fact);
  [[nodiscard]] HostReport report(Time now);

  AgentSetup setup_;
  Scaler scaler_;
  std::string policy_name_;
  std::string ordered_policy_;  ///< Empty if the coordinator leaves it to the host.
  FlatMap<AttemptId, std::unique_ptr<Attempt>> attempts_;
  FlatMap<AttemptId, Guarantee> labelled_;
  AttemptId next_labelled_ = first_labelled;
  std::optional<HostEnergy> energy_;
  std::vector<Flow> flows_;
  std::vector<Gpu> gpus_;
  std::string not_ready_;
  std::string relay_trouble_;
  bool hands_off_ = false;

  /// For each attempt that the orders name in a move; the answer is absent until there is one.
  std::map<AttemptId, std::optional<std::string>> move_answers_;
  std::vector<Offer> offers_;

  std::vector<Effect> effects_;
  std::set<AttemptId> unsaved_;
  WriteId next_write_{1};
  WriteId saved_through_{};
  FlatSet<AttemptId> restless_;  ///< Changed, or waiting for a write or a time.
  Time attempts_due_ = never;

  Stamp last_orders_;
  std::uint64_t reports_sent_ = 0;
  Time report_due_;

  std::uint64_t last_request_ = 0;
  std::optional<ShutdownRequest> request_;  ///< While it is set, the host takes no work.
  std::optional<ShutdownAnswer> answer_;
  bool shut_down_after_report_ = false;
  std::optional<ShutdownRequest> rehearsal_;
  std::optional<ShutdownAnswer> rehearsal_answer_;
};

}  // namespace wattle::agent
