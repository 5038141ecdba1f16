#include "coordinator/logic/users/caps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

std::string amount(Capped what, const Holding& holding) {
  switch (what) {
    case Capped::cores: return to_text(holding.resources.cores) + " core(s)";
    case Capped::memory: return rounded(holding.resources.memory) + " of memory";
    case Capped::tasks: return fmt::format("{} task(s)", holding.tasks);
    case Capped::gpus: return fmt::format("{} GPU(s)", holding.resources.gpus);
  }
  return {};
}

}  // namespace

const Cap* cap_of_user(std::span<const Cap> caps, std::uint32_t uid) {
  const Cap* general = nullptr;
  for (const Cap& cap : caps) {
    if (cap.over == Cap::Over::user && cap.id == uid) return &cap;
    if (cap.over == Cap::Over::each_user && uid != 0) general = &cap;
  }
  return general;
}

std::vector<const Cap*> caps_over(std::span<const Cap> caps, const Owner& owner) {
  std::vector<const Cap*> found;
  if (const Cap* own = cap_of_user(caps, owner.uid)) found.push_back(own);
  for (const Cap& cap : caps)
    if (cap.over == Cap::Over::group && std::ranges::count(owner.groups, cap.id) > 0) found.push_back(&cap);
  return found;
}

Holding held_under(const Cluster& cluster, const Cap& cap, const Owner& owner) {
  return cap.over == Cap::Over::group ? cluster.accounts.of_group(cap.id)
                                      : cluster.accounts.of_user(owner.uid);
}

std::optional<Capped> passed(const Cap& cap, const Holding& held, const Holding& more) {
  const Holding sum = held + more;
  // GPUs come first, since a wait for them holds up no other work.
  if (cap.gpus && more.resources.gpus > 0 && sum.resources.gpus > *cap.gpus) return Capped::gpus;
  if (cap.cores && sum.resources.cores > *cap.cores) return Capped::cores;
  if (cap.memory && sum.resources.memory > *cap.memory) return Capped::memory;
  return cap.tasks && sum.tasks > *cap.tasks ? std::optional(Capped::tasks) : std::nullopt;
}

std::optional<Excess> excess_of(const Cluster& cluster, const Owner& owner, const Holding& more) {
  for (const Cap* cap : caps_over(cluster.caps, owner))
    if (const auto what = passed(*cap, held_under(cluster, *cap, owner), more)) return Excess{cap, *what};
  return std::nullopt;
}

std::string describe(const Excess& excess, const Owner& owner) {
  const Cap& cap = *excess.cap;
  const Holding most{{.cores = cap.cores.value_or(Cores{}),
                      .memory = cap.memory.value_or(Bytes{}),
                      .gpus = static_cast<std::int32_t>(cap.gpus.value_or(0))},
                     cap.tasks.value_or(0)};
  return fmt::format(
      "the cap of {} on {}", amount(excess.what, most),
      cap.over == Cap::Over::group ? "the group " + printable(cap.name) : "the user " + owner.name);
}

std::string describe(const Cluster& cluster, const Excess& excess, const Owner& owner, const Holding& more) {
  return fmt::format("{}: {} in use, and it needs {}", describe(excess, owner),
                     amount(excess.what, held_under(cluster, *excess.cap, owner)), amount(excess.what, more));
}

Result<> check_within_caps(std::span<const Cap> caps, const Job& job) {
  for (const Cap* cap : caps_over(caps, job.record.owner)) {
    for (const std::vector<std::uint32_t>& group : job.groups) {
      const Holding needs = holding_of(Unit(job, group));
      const std::optional<Capped> what = passed(*cap, {}, needs);
      if (!what) continue;
      return fail(fmt::format("task \"{}\" can never run", job.tasks[group.front()].spec->name),
                  fmt::format("it needs {} at once, which passes {}", amount(*what, needs),
                              describe({cap, *what}, job.record.owner)),
                  "ask for less, or ask an operator to raise that [[cap]]");
    }
  }
  return {};
}

}  // namespace wattle::coordinator
