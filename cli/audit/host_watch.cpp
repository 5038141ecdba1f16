#include "cli/audit/host_watch.hpp"

#include <algorithm>

#include "agent/host/accounting/open.hpp"
#include "agent/host/cgroups/mounts.hpp"
#include "platform/clock.hpp"
#include "platform/config/agent_paths.hpp"

namespace wattle::cli {
namespace {

constexpr Duration patience_for_names = 3s;

}  // namespace

HostWatch::HostWatch(const LocalSetup& setup, agent::Sensors::Preference preference)
    : mounts_(agent::find_cgroup_mounts()),
      sampler_(agent::open_sampler(setup.config, agent::describe_machine(setup.config, setup.roots),
                                   mounts_.value_or(agent::CgroupMounts{}), setup.power_network, preference)),
      namer_(setup.config.engine.socket, mailbox_) {
  agent::allow_many_open_files();
  // What an agent here has learned of the idle power is better than what a few seconds show.
  if (const auto saved = agent::read_fit(setup.config.state_dir.value_or(platform::own_agent_state()));
      saved && *saved)
    sampler_.restore(**saved);
  sampler_.set_listener(
      {.found = [this](const agent::SampledContainer& found) { namer_.ask(found, platform::now()); }});
  sampler_.attend(platform::now());
  // Asking an engine takes CPU time, which should not be part of what is measured.
  await_names();
  sample();
}

bool HostWatch::wait(Time until, std::vector<platform::Watch> watches) {
  const auto theirs = std::ssize(watches);
  watches.push_back({.fd = sampler_.fd()});
  watches.push_back({.fd = mailbox_.fd()});
  do {
    platform::poll(watches, std::min(until, sampler_.next_look()));
    sampler_.attend(platform::now());
    mailbox_.deliver();
    if (std::any_of(watches.begin(), watches.begin() + theirs,
                    [](const auto& watch) { return watch.readable; }))
      return true;
  } while (platform::now() < until);
  return false;
}

agent::Tally HostWatch::sample() {
  agent::Tally tally = sampler_.sample(agent::Moment::now());
  namer_.retry(tally.end);
  return tally;
}

void HostWatch::await_names() {
  const Time give_up = platform::now() + patience_for_names;
  while (namer_.is_busy() && platform::now() < give_up) wait(give_up, {{.fd = mailbox_.fd()}});
}

std::optional<Joules> HostWatch::cpus_apart() const {
  const agent::Rapl* rapl = sampler_.meter().sensors().rapl();
  if (rapl == nullptr || rapl->counted().empty() || sampler_.meter().source() == EnergySource::rapl)
    return std::nullopt;
  Joules sum;
  for (const auto& entry : rapl->counted()) sum += entry.second;
  return sum;
}

std::vector<Error> HostWatch::shortcomings() const {
  std::vector<Error> errors;
  if (!mounts_) errors.push_back({"containers are not measured", describe(mounts_.error())});
  if (const auto trouble = sampler_.meter().sensors().trouble()) errors.push_back(*trouble);
  if (const auto trouble = namer_.trouble(); trouble && !namer_.is_busy()) errors.push_back(*trouble);
  return errors;
}

}  // namespace wattle::cli
