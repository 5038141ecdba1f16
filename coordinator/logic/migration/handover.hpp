#pragma once

#include <string>
#include <string_view>

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// One task's way through the steps of a move, at one instant. A host hears of a step only once it is stored,
/// and that is all that keeps two copies from running.
class Handover {
 public:
  Handover(Cluster& cluster, Task& task, Time now)
      : cluster_(cluster), task_(task), move_(task.record.moves.present), now_(now) {}

  void begin(HostId target, std::string_view why);
  /// Gives up on a target that has gone or takes too long, and hands over to one that is ready.
  void advance();

  // What hosts report.
  void on_answer(HostId host, const MoveAnswer& answer);
  void on_attempt_started();
  /// Whether the task goes on as another attempt. If not, it has no move under way any more.
  bool on_attempt_ended(const Outcome& outcome, Time ended);
  /// For an attempt that was handed over. A store that was restored may have forgotten that the move went on,
  /// so one from before this coordinator's start waits until each host has had time to report its successor.
  bool is_in_doubt();
  /// Ends the move, whatever its step, and lets the source forget the attempt that left.
  void drop();

 private:
  void enter(MoveStep step);
  void refused_by(HostId host, std::string why);
  void call_off(std::string_view why);
  void leave_attempt(const Outcome& outcome, Time ended);
  void carry_progress(Time ended);
  void go_to_target();
  void return_to_source(std::string_view why);
  /// Why the target can no longer be counted on; empty if it can.
  [[nodiscard]] std::string target_trouble() const;

  Cluster& cluster_;
  Task& task_;
  std::optional<MoveUnderWay>& move_;
  Time now_;
};

/// Whether a move may still need this ended attempt's checkpoint.
bool is_kept_for_move(const Cluster& cluster, const AttemptStatus& status);

std::optional<Resumption> resumption_of(const Cluster& cluster, const Task& task);
void add_offers(const Cluster& cluster, const Host& host, HostOrders& orders);
void add_move_orders(const Cluster& cluster, const Host& host, HostOrders& orders);

std::string_view name_of(MoveStep step);
/// "it moves from a to b, which fetches its checkpoint". For a task with a move under way.
std::string describe_move(const Cluster& cluster, const Task& task);

}  // namespace wattle::coordinator
