// Each check of the fault simulation must find the bug that is planted for it.

#include "sim/faults/trial.hpp"
#include "tests/support/check.hpp"

namespace wattle::faults {
namespace {

template <class Buggy>
bool is_found(std::string_view promised) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed)
    if (const auto finding = Buggy(seed).run().finding; finding && finding->broken == promised) return true;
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

TEST_CASE("the fault simulation finds a job that was accepted before it was stored") {
  CHECK(is_found<ConfirmsBeforeItCommits>(promise::nothing_lost));
}
TEST_CASE("the fault simulation finds a task that a forgetful agent starts again") {
  CHECK(is_found<AgentNeverSyncs>(promise::runs_once));
}
TEST_CASE("the fault simulation finds a switch that cycles the wrong host") {
  CHECK(is_found<SwitchesOnByPowerCycle>(promise::stays_on));
}
TEST_CASE("the fault simulation finds a limit that is too low, and one that a panic leaves behind") {
  CHECK(is_found<AgentHalvesLimits>(promise::limits_hold));
  CHECK(is_found<AgentIgnores<agent::HandsOff>>(promise::limits_hold));
}
TEST_CASE("the fault simulation finds energy that is counted twice") {
  CHECK(is_found<AddsRepeatedReports>(promise::energy_adds_up));
}
TEST_CASE("the fault simulation finds containers that are never removed") {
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

}  // namespace
}  // namespace wattle::faults
