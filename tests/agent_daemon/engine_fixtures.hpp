#pragma once

// Ever more of the daemon, on a fake engine.

#include "agent/daemon/engine/runner.hpp"
#include "agent/daemon/supervisor.hpp"
#include "agent/logic/scaling/factory.hpp"
#include "agent/logic/scaling/policy.hpp"
#include "tests/accounting/fake_machine.hpp"
#include "tests/agent_daemon/fake_engine.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using Lines = std::vector<std::string>;

inline constexpr AttemptId one{1};

inline Assignment assignment(AttemptId attempt, const std::string& image = "present") {
  return {.attempt = attempt,
          .spec = std::make_shared<const TaskSpec>(TaskSpec{.image = image, .cores = 1.5_cores})};
}

struct Connected {
  FakeEngine fake;
  agent::Engine engine{{fake.socket().parent_path() / "absent.sock", fake.socket()}};
  TempDir procfs;
  agent::TaskContainers tasks{engine, {}, "me", procfs.path()};
};

struct Running : Connected {
  ~Running() { engine.close(); }

  void note(AttemptId attempt, const std::string& what) {
    heard.push_back(std::to_string(number(attempt)) + " " + what);
  }
  void until_heard(std::size_t count) {
    deliver_until(mailbox, [&] {
      runner.retry();
      return heard.size() >= count;
    });
  }

  Lines heard;
  platform::Mailbox mailbox;
  TempDir folder;
  agent::Moves moves{engine, tasks, {}, folder.path()};
  agent::Runner runner{tasks,
                       moves,
                       mailbox,
                       {.prepared = [this](AttemptId id) { note(id, "prepared"); },
                        .started = [this](AttemptId id, const agent::TaskContainer&) { note(id, "started"); },
                        .sighted =
                            [this](AttemptId id, const agent::TaskContainer& found) {
                              note(id, found.sighting.state == agent::ContainerSighting::State::running
                                           ? "runs"
                                           : "does not run");
                            },
                        .ended = [this](AttemptId id, const Outcome& outcome) { note(id, outcome.detail); },
                        .removed = [this](AttemptId id) { note(id, "removed"); }}};
};

struct Supervised : Connected {
  ~Supervised() { engine.close(); }

  static platform::AgentConfig confined_to(const FakeEngine& only) {
    platform::AgentConfig chosen;
    chosen.engine.socket = only.socket();
    chosen.migration.checkpoints = false;
    return chosen;
  }

  platform::AgentConfig config = confined_to(fake);
  FakeMachine machine;
  std::unique_ptr<agent::LimitFiles> files = agent::kernel_limit_files({});
  agent::Agent logic = must(agent::Agent::create({.facts = {.capacity = {8_cores, 8_GiB}},
                                                  .scaling = "none",
                                                  .make_policy = agent::scaling_factory({}),
                                                  .keeps_records = false},
                                                 {}, {}));
  platform::Mailbox mailbox;
  agent::Metering metering{config, machine.root.path(), std::move(machine.sampler), logic, mailbox};
  agent::HealthChecks health{logic, engine, mailbox};
  agent::Supervisor supervisor{{logic, engine, tasks, metering, mailbox, config, machine.root.path(), health},
                               agent::Host{},
                               must(agent::LimitKeeper::open(machine.root.path(), *files))};
};

}  // namespace wattle::test
