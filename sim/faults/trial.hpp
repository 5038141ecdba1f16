#pragma once

#include <set>

#include "platform/sql/database.hpp"
#include "sim/faults/finding.hpp"
#include "sim/faults/world.hpp"

namespace wattle::faults {

/// One seed's cluster, on the real stores: work and faults at random, and then a calm in which all must end.
/// trial.cpp runs it, mischief.cpp draws the work and the faults, and checks.cpp judges each step.
class Trial : public World {
 public:
  explicit Trial(std::uint64_t seed, Narrator narrate = {});

  Verdict run();

 protected:
  void perform(const coordinator::Effect& effect) override { World::perform(effect); }
  void perform(Node& node, const agent::Effect& effect) override;
  bool deliver(Node& node, const HostReport& report) override;
  void confirm(WriteId write) override;
  void go_off(Node& node) override;
  void commit(const coordinator::Records& changes) override;
  coordinator::Records load() override;
  void commit(Node& node, const agent::Save& write) override;
  std::vector<agent::AttemptRecord> load(Node& node) override;

 private:
  struct Meter {
    std::uint64_t boot = 0;
    HostEnergy counted;
    std::map<std::uint64_t, Joules> sent;   ///< The most that each boot has reported.
    std::map<std::uint64_t, Joules> taken;  ///< And the most of it that this coordinator has heard.
    Joules loaded;                          ///< Of earlier boots, from the store.
  };
  struct Submission {
    JobId id{};
    WriteId stored_by{};
  };

  void set_up();
  void storm();
  void calm();
  void tick();
  void restart_daemons();
  void meter(Node& node);
  void run_checked_for(Duration span);
  void say(std::string_view line) const;
  [[nodiscard]] bool coordinator_answers() const { return has_coordinator() && head.frozen_until <= now; }

  JobSpec draw_job();
  void submit_something();
  void deal_fault();
  void deal_to_coordinator(Duration span);
  void deal_to_agent(Node& node, Duration span);
  void deal_to_machine(Node& node, Duration span);
  void deal_to_moves(Node& node, Duration span);
  void dealt(std::string_view kind, const Node* node);
  void lose_mains(Node& node);
  void heal();
  void tend_hosts();

  void broke(std::string_view promised, std::string detail);
  void check_step();
  void check_start(const Node& node, const Assignment& assignment);
  void check_empty(const Node& node, std::string_view deed);
  void check_limits(const Node& node);
  void check_energy(const Node& node);
  void check_loaded(const coordinator::Records& records);
  void check_results();
  [[nodiscard]] std::string unfinished();

  Narrator narrate_;
  Time began_ = now;
  Verdict verdict_;
  platform::Database store_;
  std::deque<platform::Database> states_;  ///< The agents', like `meters_` by HostId.
  std::deque<Meter> meters_;
  bool calm_ = false;
  std::map<const Process*, Time> down_until_;

  std::deque<Submission> unconfirmed_;
  std::set<JobId> accepted_;  ///< Their submitters have been told so.
  std::set<JobId> excused_;   ///< Cancelled, or struck by a fault that no software survives.
  std::set<AttemptId> started_;
  std::set<AttemptId> restored_;  ///< The checkpoints that have been gone on from.
  std::map<TaskId, std::uint32_t> fresh_starts_;
  std::set<TaskId> succeeded_;
};

}  // namespace wattle::faults
