#include "agent/daemon/power/last_word.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/daemon/detached.hpp"
#include "agent/daemon/power/commands.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;
using Method = platform::AgentConfig::Power::Shutdown;

// Time for the report that accepts a shutdown to leave, and for its answer to withdraw the request.
constexpr Duration last_report_delay = 250ms;
// A shutdown that is under way has stopped the agent by then.
constexpr Duration longest_shutdown = 30s;
// With two looks, the pause must fit in the life of a request.
constexpr Duration hook_deadline = 20s;
constexpr Duration resume_retry = 10s;

}  // namespace

void LastWord::on_orders(const HostOrders& orders, Time now) {
  if (orders.shutdown && orders.shutdown->id == request_.id) {
    // A panic brings the expiry forward.
    request_.expires = std::min(request_.expires, orders.shutdown->expires);
  } else if (orders.shutdown) {
    if (orders.shutdown->id < request_.id) return;
    request_ = *orders.shutdown;
    if (step_ != Step::begun) step_ = Step::none;
  } else if (step_ == Step::begun) {
    step_ = Step::none;
    may_go_down_until_ =
        step_time_ + (request_.sleep ? parts_.config.power.suspend_timeout : longest_shutdown);
    if (now < may_go_down_until_) log::warning("the request to go down was withdrawn too late");
  } else if (step_ != Step::none) {
    call_off({"the request was withdrawn"});
  }
}

void LastWord::check(const CheckShutdown& check) {
  (check.request == request_.id ? waiting_request_ : waiting_rehearsal_) = check;
  look_next();
}

void LastWord::on_new_rules() {
  if (step_ != Step::none && step_ != Step::begun) call_off({"its configuration was changed"});
}

void LastWord::on_new_identity(Time now) {
  on_orders({}, now);
  request_.id = 0;
}

void LastWord::look_next() {
  auto& next = waiting_request_ ? waiting_request_ : waiting_rehearsal_;
  if (looking_ || !next) return;
  const CheckShutdown check = *std::exchange(next, std::nullopt);
  look(check, false, [this, id = check.request](Sentences objections) {
    if (std::exchange(logged_, objections) != objections && !objections.empty())
      log::info("{}: {}", id == request_.id ? "staying on" : "it would stay on", fmt::join(objections, "; "));
    parts_.agent.on_shutdown_checked(id, std::move(objections), platform::now());
  });
}

platform::Workers& LastWord::worker() {
  if (!worker_) worker_.emplace(1, *parts_.mailbox);
  return *worker_;
}

void LastWord::look(const CheckShutdown& check, bool pauses_first, std::function<void(Sentences)> done) {
  ContainerNames names;
  for (const SampledContainer& container : parts_.sampler.containers())
    names[container.who->id] = container.who->name;
  looking_ = true;
  worker().run(
      [this, check, pauses_first, config = parts_.config, names = std::move(names)] {
        if (pauses_first)
          if (const auto paused =
                  run_site_command(config.power.pause_command, hook_deadline, "the pause command objects");
              !paused)
            return Sentences{describe(paused.error())};
        return find_objections(config, parts_.machine, check, names, parts_.ask_engine);
      },
      [this, done = std::move(done)](Sentences objections) {
        looking_ = false;
        done(std::move(objections));
        look_next();
      });
}

void LastWord::go_down(Time now) {
  step_ = Step::agreed;
  step_time_ = now + last_report_delay;
}

void LastWord::advance(Time now) {
  if (step_ != Step::none && step_ != Step::begun && now >= request_.expires)
    call_off({"the request to shut down expired first"});
  if (step_ == Step::cleared) begin(now);
  resume_if_due(now);
  if (step_ != Step::agreed || now < step_time_ || looking_) return;
  step_ = Step::looking;
  const bool pauses = !parts_.config.power.pause_command.empty();
  if (pauses) resume_due_ = at_once;
  look({request_.id, request_.sleep, request_.wake_mac}, pauses,
       [this](const Sentences& objections) { on_last_look(objections); });
}

// On the same worker as the pause, so that it never overtakes that.
void LastWord::resume_if_due(Time now) {
  const std::vector<std::string>& command = parts_.config.power.resume_command;
  if (now < resume_due_ || command.empty() || step_ != Step::none || now < may_go_down_until_) return;
  resume_due_ = never;
  worker().run([command] { return run_site_command(command, hook_deadline, "the resume command fails"); },
               [this](const Result<>& resumed) {
                 const std::string trouble = resumed ? "" : describe(resumed.error());
                 if (std::exchange(resume_trouble_, trouble) != trouble && !resumed)
                   log::warning("{}; it is tried again", trouble);
                 if (!resumed) resume_due_ = std::min(resume_due_, platform::now() + resume_retry);
               });
}

void LastWord::on_last_look(const Sentences& objections) {
  if (step_ != Step::looking) return;
  if (objections.empty())
    step_ = Step::cleared;
  else
    call_off({fmt::format("{}", fmt::join(objections, "; "))});
}

void LastWord::begin(Time now) {
  if (suspend_runs_) return call_off({"an earlier suspend command still runs"});
  step_ = Step::begun;
  step_time_ = now;
  const bool sleep = request_.sleep;
  log::info("{}", sleep ? "suspending the host" : "shutting the host down");
  suspend_runs_ = sleep;
  const auto& power = parts_.config.power;
  if (sleep) sleep_.emplace(now, time_asleep(), power.suspend_timeout, power.suspend == Method::command);
  // The command may wait for this agent to stop.
  run_detached(
      parts_.mailbox, [sleep, power] { return sleep ? suspend(power) : shut_down(power); },
      [this, sleep, id = request_.id](const Result<>& result) { on_returned(id, sleep, result); });
}

void LastWord::on_returned(std::uint64_t request, bool sleep, const Result<>& result) {
  if (sleep) {
    suspend_runs_ = false;
    sleep_->on_returned();
    if (!result) sleep_->give_up();
  }
  if (result) return;
  may_go_down_until_ = {};
  if (step_ == Step::begun && request == request_.id)
    call_off(result.error());
  else
    log::error("{}", describe(result.error()));
}

void LastWord::call_off(const Error& why) {
  step_ = Step::none;
  log::warning("staying on after all: {}", describe(why));
  parts_.agent.on_shutdown_failed(why);
}

bool LastWord::has_slept(Time now) {
  if (!sleep_) return false;
  const SleepWatch::Verdict verdict = sleep_->look(now, time_asleep());
  resumed_ = verdict == SleepWatch::Verdict::resumed;
  if (verdict == SleepWatch::Verdict::never_slept) {
    may_go_down_until_ = {};
    if (step_ == Step::begun)
      call_off({"the host did not suspend within " + wattle::to_text(parts_.config.power.suspend_timeout), "",
                "see the kernel's log"});
  }
  return sleep_->has_slept();
}

Time LastWord::next_wakeup(Time now) const {
  if (step_ == Step::agreed && !looking_) return step_time_;
  return sleep_ && sleep_->is_expected() ? now + SleepWatch::period : never;
}

std::string_view LastWord::trouble(Time now) const {
  return now < may_go_down_until_ ? "it had begun to go down when the request was withdrawn" : "";
}

}  // namespace wattle::agent
