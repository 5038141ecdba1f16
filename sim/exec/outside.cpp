#include "sim/exec/outside.hpp"

#include <fmt/core.h>

#include <list>

#include "platform/learner.hpp"
#include "sim/exec/command.hpp"
#include "sim/exec/placement.hpp"
#include "sim/exec/scaling.hpp"

namespace wattle::sim {
namespace {

using exec::PolicyProgram;

/// A simulation asks for its hosts' factories in the order of their ids.
auto scaling_by(PolicyProgram& program) {
  return [&program, next = HostId{}](std::uint64_t /*seed*/) mutable -> agent::ScalingFactory {
    return [&program, host = std::exchange(next, after(next))](std::string_view /*name*/) {
      return std::make_unique<exec::OutsideScaling>(program, host);
    };
  };
}

/// Lets `odts` learn in lockstep. The run goes on without a learner that fails.
class Lockstep {
 public:
  explicit Lockstep(const RunSetup& setup) : learner_(setup.seed), models_(setup.models) {}

  std::shared_ptr<const models::Odts> learn(const models::OdtsLessons& lessons) {
    if (trouble_) return nullptr;
    const auto learned = learner_
                             .teach(
                                 write_lessons(lessons), [&] { return models_.odts()->save(); }, 5min)
                             .and_then([](const std::string& bytes) { return models::Odts::load(bytes); });
    if (!learned) trouble_ = learned.error();
    return learned.value_or(nullptr);
  }
  [[nodiscard]] const std::optional<Error>& trouble() const { return trouble_; }

 private:
  platform::Learner learner_;
  models::Library models_;
  std::optional<Error> trouble_;
};

Result<> health_of(const std::list<PolicyProgram>& programs) {
  for (const PolicyProgram& program : programs)
    if (!program.health()) return program.health();
  return {};
}

}  // namespace

bool is_program(std::string_view policy) { return policy.starts_with(exec::prefix); }

Result<> check_program(std::string_view policy) {
  if (const auto command = exec::command_of(policy); !command) return fail(command.error());
  return {};
}

Result<OutsideRun> simulate_with_programs(const Workload& workload, const Fleet& fleet, RunSetup setup,
                                          Duration answer_time) {
  std::list<PolicyProgram> programs;
  if (is_program(setup.settings.placement)) {
    auto program = PolicyProgram::start(setup.settings.placement, "placement", setup.seed, answer_time);
    if (!program) return fail(program.error());
    setup.own_placement =
        std::make_unique<exec::OutsidePlacement>(programs.emplace_back(std::move(*program)));
  }
  if (is_program(setup.settings.scaling)) {
    auto program = PolicyProgram::start(setup.settings.scaling, "scaling", setup.seed, answer_time);
    if (!program) return fail(program.error());
    setup.scaling_of_host = scaling_by(programs.emplace_back(std::move(*program)));
  }
  Lockstep lockstep(setup);
  if (setup.settings.learns_online())
    setup.learn = [&](const models::OdtsLessons& lessons) { return lockstep.learn(lessons); };
  setup.on_progress = [&programs, tell = std::move(setup.on_progress)](double share) {
    const Result<> health = health_of(programs);
    return health && tell ? tell(share) : health;
  };

  auto result = simulate(workload, fleet, std::move(setup));
  if (result && health_of(programs)) {
    for (PolicyProgram& program : programs) program.finish();
  }
  if (const auto health = health_of(programs); !health) return fail(health.error());
  if (!result) return fail(result.error());

  OutsideRun run{.result = std::move(*result)};
  if (const auto& trouble = lockstep.trouble())
    run.warnings.push_back(fmt::format("odts went on without its learner: {}.", describe(*trouble)));
  for (const PolicyProgram& program : programs) {
    run.refused += program.refused();
    for (std::string& warning : program.warnings()) run.warnings.push_back(std::move(warning));
  }
  return run;
}

}  // namespace wattle::sim
