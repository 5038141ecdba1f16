// The fault simulation must deal what it claims to, and each check must find the bug that is planted for it.

#include "sim/faults/trial.hpp"

#include "tests/support/check.hpp"

namespace wattle::faults {
namespace {

template <class Buggy>
bool is_found(std::string_view promised, std::string_view detail = {}) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    const auto finding = Buggy(seed).run().finding;
    if (finding && finding->broken == promised && test::contains(finding->detail, detail)) return true;
  }
  return false;
}

struct OnCoordinator : Trial {
  using Trial::perform;
  using Trial::Trial;
};

struct ConfirmsBeforeItCommits : OnCoordinator {
  using OnCoordinator::OnCoordinator;
  void perform(const coordinator::Effect& effect) override {
    Trial::perform(effect);
    if (const auto* store = std::get_if<coordinator::Store>(&effect)) confirm(store->id);
  }
};

struct SwitchesOnByPowerCycle : OnCoordinator {
  using OnCoordinator::OnCoordinator;
  void perform(const coordinator::Effect& effect) override {
    // As if that BMC were the next host's.
    if (const auto* on = std::get_if<coordinator::SwitchOn>(&effect)) {
      Node& other = nodes.at((number(on->host) + 1) % nodes.size());
      if (other.running() > 0) go_off(other);
    }
    Trial::perform(effect);
  }
};

struct AgentNeverSyncs : Trial {
  using Trial::commit;
  using Trial::Trial;
  void commit(Node& /*node*/, const agent::Save& /*write*/) override {}
};

template <class Kind>
struct AgentIgnores : Trial {
  using Trial::perform;
  using Trial::Trial;
  void perform(Node& node, const agent::Effect& effect) override {
    if (!std::holds_alternative<Kind>(effect)) Trial::perform(node, effect);
  }
};

struct AgentHalvesLimits : Trial {
  using Trial::perform;
  using Trial::Trial;
  void perform(Node& node, const agent::Effect& effect) override {
    agent::Effect changed = effect;
    if (auto* resize = std::get_if<agent::Resize>(&changed)) resize->limit = resize->limit * 0.5;
    Trial::perform(node, changed);
  }
};

struct AddsRepeatedReports : Trial {
  using Trial::Trial;
  bool deliver(Node& node, const HostReport& report) override {
    if (Trial::deliver(node, report)) return true;
    HostReport again = report;
    again.stamp.boot = host(node).record.boot + 1;
    return logic().on_report(node.id, again, clock_of(head));
  }
};

enum class Order { before, after };

template <Order order>
struct ShutsDownAroundAStart : Trial {
  using Trial::perform;
  using Trial::Trial;
  void perform(Node& node, const agent::Effect& effect) override {
    const bool is_start = std::holds_alternative<agent::Start>(effect);
    if (is_start && order == Order::before) Trial::perform(node, agent::ShutDown{});
    Trial::perform(node, effect);
    if (is_start && order == Order::after) Trial::perform(node, agent::ShutDown{});
  }
};

/// As if the owners of the tasks that it moves had not allowed that.
struct MovesWithoutConsent : Trial {
  using Trial::perform;
  using Trial::Trial;
  void perform(const coordinator::Effect& effect) override {
    coordinator::Effect changed = effect;
    if (auto* send = std::get_if<coordinator::SendOrders>(&changed)) {
      for (Assignment& assignment : send->orders.run) {
        if (!assignment.resumes) continue;
        auto spec = std::make_shared<TaskSpec>(*assignment.spec);
        spec->migrate = Migrate::stay;
        assignment.spec = spec;
      }
    }
    Trial::perform(changed);
  }
};

struct BelievesTheEngineAfterAPowerCut : Trial {
  using Trial::Trial;
  bool deliver(Node& node, const HostReport& report) override {
    HostReport changed = report;
    for (AttemptStatus& status : changed.attempts)
      if (status.outcome && status.outcome->ending == Ending::lost) status.outcome = Outcome{.exit_code = 0};
    return Trial::deliver(node, changed);
  }
};

struct CannotReadItsStoreAgain : Trial {
  using Trial::load;
  using Trial::Trial;
  coordinator::Records load() override {
    if (!nodes.empty()) throw std::logic_error("its store is unreadable");
    return Trial::load();
  }
};

TEST_CASE("a trial finds a job that was accepted before it was stored") {
  CHECK(is_found<ConfirmsBeforeItCommits>(promise::nothing_lost));
}
TEST_CASE("a trial finds a task that a forgetful agent starts again") {
  CHECK(is_found<AgentNeverSyncs>(promise::runs_once));
}
TEST_CASE("a trial finds a switch that cycles the wrong host") {
  CHECK(is_found<SwitchesOnByPowerCycle>(promise::stays_on));
}
TEST_CASE("a trial finds a limit that is too low, and one that a panic leaves behind") {
  CHECK(is_found<AgentHalvesLimits>(promise::limits_hold));
  CHECK(is_found<AgentIgnores<agent::HandsOff>>(promise::limits_hold));
}
TEST_CASE("a trial finds energy that is counted twice") {
  CHECK(is_found<AddsRepeatedReports>(promise::energy_adds_up));
}
TEST_CASE("a trial finds containers that are never removed") {
  CHECK(is_found<AgentIgnores<agent::Remove>>(promise::finishes));
}

TEST_CASE("a seed replays line for line") {
  const auto story_of = [](std::uint64_t seed) {
    std::vector<std::pair<Duration, std::string>> story;
    run_trial(seed, [&](Duration after, std::string_view line) { story.emplace_back(after, line); });
    return story;
  };
  const auto story = story_of(7);
  CHECK(story.size() > 50);
  CHECK((story == story_of(7)));
  CHECK((story != story_of(8)));
}

TEST_CASE("a trial finds work on a host that is shutting down, before the host is off") {
  CHECK(is_found<ShutsDownAroundAStart<Order::before>>(promise::stays_on, "while it shut down"));
  CHECK(is_found<ShutsDownAroundAStart<Order::after>>(promise::stays_on, "began to shut down"));
}

TEST_CASE("a trial finds a task that starts again by a move that its owner did not allow") {
  CHECK(is_found<MovesWithoutConsent>(promise::runs_once, "more often than its retries allow"));
}

TEST_CASE("a trial finds a task that is called done after a power cut") {
  CHECK(is_found<BelievesTheEngineAfterAPowerCut>(promise::nothing_lost, "never ran to its end"));
}

TEST_CASE("a trial finds a daemon that cannot start again") {
  CHECK(is_found<CannotReadItsStoreAgain>(promise::no_crash, "unreadable"));
}

TEST_CASE("trials deal every kind of fault, to clusters that move tasks and shut hosts down") {
  std::set<std::string_view> kinds;
  Verdict sum;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Verdict verdict = run_trial(seed);
    for (const auto& entry : verdict.faults) kinds.insert(entry.first);
    sum.moves += verdict.moves;
    sum.shutdowns += verdict.shutdowns;
  }
  for (const std::string_view kind :
       {"crash", "freeze", "full disk", "panic", "lost, repeated and late messages", "partition",
        "mains lost", "never boots", "boots late", "BMC lies", "BMC fails", "shutdown hangs", "moves fail",
        "clock set"})
    CHECK_MESSAGE(kinds.contains(kind), std::string(kind));
  CHECK(sum.moves > 20);
  CHECK(sum.shutdowns > 20);
}

}  // namespace
}  // namespace wattle::faults
