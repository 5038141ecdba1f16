#include "agent/daemon/engine/health_checks.hpp"

#include <fmt/core.h>

#include "agent/daemon/engine/exec_output.hpp"
#include "agent/daemon/engine/task_containers.hpp"
#include "platform/clock.hpp"

namespace wattle::agent {
namespace {

struct Verdict {
  Health health = Health::unknown;
  std::string failure;
};

Verdict verdict_on(const EngineError& error) {
  return error.unanswered() ? Verdict{} : Verdict{Health::failing, "the engine could not run the check"};
}

// An engine has no call that ends such a command, so one that hangs goes only with its container.
Verdict run_check(Engine& engine, AttemptId attempt, const HealthCheck& check, const std::stop_token& stop) {
  auto exec = engine.exec(container_name(attempt), {check.command});
  if (!exec) return verdict_on(exec.error());
  const Time deadline = platform::now() + check.timeout;
  for (std::string ignored; read_output(*exec, ignored, 200ms); ignored.clear()) {
    if (stop.stop_requested()) return {};
    if (platform::now() >= deadline) return {Health::failing, "the check took longer than its timeout"};
  }
  const auto code = engine.exec_exit_code(exec->id);
  if (!code) return verdict_on(code.error());
  if (*code == 0) return {Health::passing};
  return {Health::failing, fmt::format("the check exited with code {}{}", *code,
                                       *code == 127 ? ", as when the image lacks its program" : "")};
}

}  // namespace

void HealthChecks::check(AttemptId attempt) {
  if (!workers_) workers_.emplace(4, mailbox_);
  workers_->run(
      [this, attempt, spec = agent_.find(attempt)->assignment.spec] {
        return run_check(engine_, attempt, *spec->health, stop_.get_token());
      },
      [this, attempt](const Verdict& verdict) {
        std::erase_if(failures_, [&](const auto& entry) { return agent_.find(entry.first) == nullptr; });
        if (verdict.health == Health::failing) failures_[attempt] = verdict.failure;
        agent_.on_health(attempt, verdict.health, platform::now());
      });
}

std::string HealthChecks::take_failure(AttemptId attempt) {
  auto entry = failures_.extract(attempt);
  return entry ? std::move(entry.mapped()) : "";
}

}  // namespace wattle::agent
