#include "coordinator/logic/migration/handover.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/migration/cost.hpp"
#include "coordinator/logic/tasks.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

// What made a move fail, such as an open connection or a firewall, seldom passes quickly.
constexpr Duration refusal_life = 1h;
constexpr std::size_t most_earlier_attempts = 100;

std::optional<PeerAgent> holder_of_checkpoint(const Cluster& cluster, const Task& task) {
  const MoveUnderWay& move = *task.record.moves.present;
  if (task.spec->migrate != Migrate::checkpoint) return std::nullopt;
  return PeerAgent{move.endpoint, cluster.host(move.source).record.key};
}

}  // namespace

void Handover::enter(MoveStep step) {
  move_->step = step;
  cluster_.changed(task_);
  cluster_.changed_orders(task_);
  cluster_.orders_changed.insert({move_->source, move_->target});
}

void Handover::begin(HostId target, std::string_view why) {
  std::vector<Time>& begun = task_.record.moves.begun;
  std::erase_if(begun, [&](Time then) { return then + 24h <= now_; });
  begun.push_back(now_);
  move_ = {.source = *task_.record.host, .target = target, .from = *task_.record.attempt, .began = now_};
  if (const auto& facts = cluster_.host(move_->source).record.facts->checkpoints)
    move_->endpoint = facts->endpoint;
  cluster_.index_move(task_, true);
  cluster_.claim_second(task_, target);
  enter(MoveStep::expecting);
  if (cluster_.keeps_records)
    cluster_.log(task_, now_, "task.moving",
                 fmt::format("moves to {}: {}", cluster_.host(target).name(), why));
}

std::string Handover::target_trouble() const {
  const Host& target = cluster_.host(move_->target);
  const bool yet_to_report = !target.reporting && !target.silence_noted && !target.record.removed;
  if (!yet_to_report && target.availability() != Availability::awake)
    return fmt::format("{} {}", target.name(), target.silence_noted ? "is silent" : "has closed");
  if (move_->step != MoveStep::saving &&
      now_ >= std::max(move_->began, move_->stopped) + cluster_.settings.move_timeout)
    return fmt::format("{} takes too long (migration.timeout)", target.name());
  return {};
}

void Handover::advance() {
  if (move_->step == MoveStep::expecting) {
    if (task_.record.stop_wanted) return drop();
    if (cluster_.settings.panic || cluster_.settings.advises) return call_off("wattle is to change nothing");
    if (cluster_.host(move_->source).silence_noted) return call_off("its host is silent");
    if (const std::string trouble = target_trouble(); !trouble.empty()) {
      refused_by(move_->target, trouble);
      call_off(trouble);
    }
  } else if (move_->step == MoveStep::sending && !task_.record.stop_wanted) {
    if (const std::string trouble = target_trouble();
        !trouble.empty() && !cluster_.host(move_->source).record.removed) {
      // The target was never allowed to start it, so it needs no say.
      cluster_.host(move_->target).superseded.insert(*task_.record.attempt);
      leave_attempt({.ending = Ending::not_started, .detail = trouble}, now_);
      return return_to_source(trouble);
    }
    if (task_.phase != AttemptPhase::preparing) enter(MoveStep::restoring);
  }
}

void Handover::on_answer(HostId host, const MoveAnswer& answer) {
  const bool from_target = move_->step == MoveStep::expecting && host == move_->target;
  const bool from_source = move_->step == MoveStep::saving && host == move_->source;
  if (answer.attempt != move_->from || (!from_target && !from_source)) return;
  if (!answer.refusal.empty()) {
    const std::string why = fmt::format("{} cannot {}: {}", cluster_.host(host).name(),
                                        from_target ? "take it" : "hand it over", answer.refusal);
    refused_by(host, why);
    call_off(why);
  } else if (from_target) {
    move_->stopped = now_;
    enter(MoveStep::saving);
  }
}

void Handover::refused_by(HostId host, std::string why) {
  std::erase_if(task_.move_refusals,
                [&](const MoveRefusal& old) { return old.host == host || old.until <= now_; });
  task_.move_refusals.push_back({host, now_ + refusal_life, std::move(why)});
}

void Handover::call_off(std::string_view why) {
  cluster_.log(task_, now_, "task.move_failed", fmt::format("stays where it is: {}", why));
  drop();
}

bool Handover::is_in_doubt() {
  const bool is_ours = move_ && move_->step == MoveStep::saving && move_->stopped >= cluster_.started;
  if (is_ours || cluster_.settings.heartbeat == Duration::zero()) return false;
  task_.move_in_doubt_until = std::min(task_.move_in_doubt_until, now_ + cluster_.settings.silence());
  return now_ < task_.move_in_doubt_until;
}

bool Handover::on_attempt_ended(const Outcome& outcome, Time ended) {
  if (outcome.ending == Ending::moved && !task_.record.stop_wanted) {
    if (!move_) {
      const HostId host = *task_.record.host;
      move_ = {.source = host, .target = host, .from = *task_.record.attempt, .began = now_};
      task_.record.moves.begun.push_back(now_);
      cluster_.index_move(task_, true);
    }
    const bool was_ordered = move_->step == MoveStep::saving;
    if (!was_ordered) move_->stopped = ended;
    carry_progress(ended);
    leave_attempt(outcome, ended);
    const std::string trouble = was_ordered ? target_trouble() : "this store knows of no such move";
    trouble.empty() ? go_to_target() : return_to_source(trouble);
    return true;
  }
  if (!move_) return false;
  // After the handover, only the target's word that nothing ran lets the source go on.
  const bool never_ran = move_->step == MoveStep::sending ||
                         (move_->step == MoveStep::restoring && outcome.ending == Ending::not_started);
  if (!never_ran || task_.record.stop_wanted || cluster_.host(move_->source).record.removed) {
    drop();
    return false;
  }
  leave_attempt(outcome, ended);
  return_to_source(fmt::format("{} cannot take it: {}", cluster_.host(move_->target).name(), outcome.detail));
  return true;
}

void Handover::carry_progress(Time ended) {
  TaskMoves& moves = task_.record.moves;
  if (!moves.first_started) moves.first_started = task_.record.started;
  if (cluster_.keeps_records) moves.earlier.push_back(*task_.record.attempt);
  if (moves.earlier.size() > most_earlier_attempts) moves.earlier.erase(moves.earlier.begin());
  if (task_.spec->migrate != Migrate::checkpoint) return;
  moves.work_left = work_left(task_).value_or(CoreSeconds{}) * (1 + cluster_.modelled_move_cost.value_or(0));
  moves.ran += std::max(Duration::zero(), ended - task_.record.started.value_or(ended));
}

void Handover::leave_attempt(const Outcome& outcome, Time ended) {
  TaskRecord& record = task_.record;
  cluster_.host(*record.host).attempts.erase(*record.attempt);
  record.ended = ended;
  record.outcome = outcome;
  cluster_.release(task_, now_);
  cluster_.release_second(task_, now_);
}

void Handover::go_to_target() {
  cluster_.claim(task_, move_->target, task_.spec->needs(), now_);
  cluster_.claim_second(task_, move_->source);
  assign_task(cluster_, task_, now_);
  enter(MoveStep::sending);
}

void Handover::return_to_source(std::string_view why) {
  if (move_->target != move_->source) refused_by(move_->target, std::string(why));
  cluster_.claim(task_, move_->source, task_.spec->needs(), now_);
  cluster_.reclaim_traffic(task_);
  assign_task(cluster_, task_, now_);
  enter(MoveStep::returning);
  cluster_.log(task_, now_, "task.move_failed", fmt::format("goes on where it was: {}", why));
}

void Handover::on_attempt_started() {
  if (!move_ || move_->step < MoveStep::sending) return;
  TaskMoves& moves = task_.record.moves;
  const Duration pause = std::max(Duration::zero(), *task_.record.started - move_->stopped);
  moves.paused += pause;
  if (move_->step != MoveStep::returning) {
    ++moves.done;
    // A pause that spans a restart of the coordinator says nothing of what moves cost.
    if (move_->stopped >= cluster_.started) note_pause(cluster_, task_, pause);
    if (cluster_.keeps_records)
      cluster_.log(task_, now_, "task.moved",
                   fmt::format("came from {} with a pause of {}", cluster_.host(move_->source).name(),
                               rounded(pause)));
  }
  drop();
}

void Handover::drop() {
  if (!move_) return;
  if (move_->step >= MoveStep::sending) cluster_.host(move_->source).to_forget.push_back(move_->from);
  cluster_.orders_changed.insert({move_->source, move_->target});
  cluster_.index_move(task_, false);
  cluster_.release_second(task_, now_);
  cluster_.reclaim_traffic(task_);
  cluster_.changed(task_);
  move_.reset();
}

bool is_kept_for_move(const Cluster& cluster, const AttemptStatus& status) {
  if (!status.outcome || status.outcome->ending != Ending::moved) return false;
  const Job* job = cluster.find_job(status.task.job);
  if (job == nullptr || status.task.index >= job->tasks.size()) return false;
  const TaskRecord& record = job->tasks[status.task.index].record;
  return (record.moves.present && record.moves.present->from == status.attempt) ||
         (is_on_host(record.state) && record.attempt == status.attempt);
}

std::optional<Resumption> resumption_of(const Cluster& cluster, const Task& task) {
  const TaskMoves& moves = task.record.moves;
  if (!moves.present || moves.present->step < MoveStep::sending) return std::nullopt;
  Resumption resumes{.from = moves.present->from, .ran = moves.ran};
  if (task.spec->migrate == Migrate::checkpoint && moves.work_left > CoreSeconds{})
    resumes.work_left = moves.work_left;
  if (task.spec->migrate == Migrate::restart) resumes.work_left = work_left(task);
  if (moves.present->step != MoveStep::returning) resumes.source = holder_of_checkpoint(cluster, task);
  return resumes;
}

void add_offers(const Cluster& cluster, const Host& host, HostOrders& orders) {
  for (const TaskId id : host.moves) {
    const Task& task = cluster.task(id);
    const MoveUnderWay& move = *task.record.moves.present;
    if (host.id() == move.source && move.step != MoveStep::returning &&
        task.spec->migrate == Migrate::checkpoint)
      orders.offer.push_back({move.from, cluster.host(move.target).record.key});
  }
}

void add_move_orders(const Cluster& cluster, const Host& host, HostOrders& orders) {
  for (const TaskId id : host.moves) {
    const Task& task = cluster.task(id);
    const MoveUnderWay& move = *task.record.moves.present;
    if (host.id() == move.source && move.step == MoveStep::saving) orders.hand_over.push_back(move.from);
    if (host.id() == move.target && move.step == MoveStep::expecting) {
      orders.expect.push_back({move.from,
                               {cluster.find_job(id.job)->record.spec, task.spec},
                               holder_of_checkpoint(cluster, task)});
    }
  }
}

std::string_view name_of(MoveStep step) {
  switch (step) {
    case MoveStep::expecting: return "expecting";
    case MoveStep::saving: return "saving";
    case MoveStep::sending: return "sending";
    case MoveStep::restoring: return "restoring";
    case MoveStep::returning: return "returning";
  }
  return {};
}

std::string describe_move(const Cluster& cluster, const Task& task) {
  const MoveUnderWay& move = *task.record.moves.present;
  const bool restarts = task.spec->migrate == Migrate::restart;
  const std::string& source = cluster.host(move.source).name();
  const std::string& target = cluster.host(move.target).name();
  const auto doing = [&](std::string_view host, std::string_view what) {
    return fmt::format("it moves from {} to {}: {} {}", source, target, host, what);
  };
  switch (move.step) {
    case MoveStep::expecting: return doing(target, "gets ready, and until then it runs on");
    case MoveStep::saving: return doing(source, restarts ? "stops it" : "makes its checkpoint");
    case MoveStep::sending: return doing(target, restarts ? "prepares it" : "fetches its checkpoint");
    case MoveStep::restoring: return doing(target, restarts ? "starts it" : "restores it");
    case MoveStep::returning: return fmt::format("its move has failed, and it goes on on {}", source);
  }
  return {};
}

}  // namespace wattle::coordinator
