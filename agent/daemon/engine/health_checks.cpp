#include "agent/daemon/engine/health_checks.hpp"

#include "agent/daemon/engine/exec_output.hpp"
#include "agent/daemon/engine/task_containers.hpp"
#include "platform/clock.hpp"

namespace wattle::agent {
namespace {

Health verdict_on(const EngineError& error) { return error.unanswered() ? Health::unknown : Health::failing; }

// An engine has no call that ends such a command, so one that hangs goes only with its container.
Health run_check(Engine& engine, AttemptId attempt, const HealthCheck& check, const std::stop_token& stop) {
  auto exec = engine.exec(container_name(attempt), {check.command});
  if (!exec) return verdict_on(exec.error());
  const Time deadline = platform::now() + check.timeout;
  for (std::string ignored; read_output(*exec, ignored, 200ms); ignored.clear()) {
    if (stop.stop_requested()) return Health::unknown;
    if (platform::now() >= deadline) return Health::failing;
  }
  const auto code = engine.exec_exit_code(exec->id);
  if (!code) return verdict_on(code.error());
  return *code == 0 ? Health::passing : Health::failing;
}

}  // namespace

void HealthChecks::check(AttemptId attempt) {
  if (!workers_) workers_.emplace(4, mailbox_);
  workers_->run(
      [this, attempt, spec = agent_.find(attempt)->assignment.spec] {
        return run_check(engine_, attempt, *spec->health, stop_.get_token());
      },
      [this, attempt](Health health) { agent_.on_health(attempt, health, platform::now()); });
}

}  // namespace wattle::agent
