#include "coordinator/logic/admission.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "coordinator/logic/placement/fit.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

bool has_joined(const Host& host) { return !host.record.removed && host.record.facts; }

Result<> check_task(std::span<const Host> hosts, const TaskSpec& spec) {
  std::optional<Resources> largest;
  const Host* forbidding = nullptr;
  for (const Host& host : hosts) {
    if (!has_joined(host)) continue;
    const std::optional<Misfit> misfit = unsuited(host, spec);
    if (misfit == Misfit::forbidden) forbidding = &host;
    if (misfit) continue;
    const Resources capacity = host.capacity();
    if (spec.cores <= capacity.cores && spec.memory <= capacity.memory) return {};
    if (!largest) largest = capacity;
    largest->cores = std::max(largest->cores, capacity.cores);
    largest->memory = std::max(largest->memory, capacity.memory);
  }
  const std::string what = fmt::format("task \"{}\" can never run", spec.name);
  if (!largest && forbidding != nullptr) {
    return fail(what,
                fmt::format("no host allows all that it needs: {}, for one, forbids {}", forbidding->name(),
                            first_forbidden(forbidding->record.facts->allowed, spec)),
                "add that to [allow] in the configuration of a host's agent");
  }
  if (!largest) {
    std::vector<std::string> wanted;
    for (const auto& [key, value] : spec.host_labels) wanted.push_back(fmt::format("{}={}", key, value));
    return fail(what, fmt::format("no host has the labels {}", fmt::join(wanted, ", ")),
                "`wattle hosts --json` shows each host's labels");
  }
  return fail(what,
              fmt::format("no host has {} cores and {} of memory; the most on offer is {} cores and {}",
                          to_text(spec.cores), rounded(spec.memory), to_text(largest->cores),
                          rounded(largest->memory)),
              "ask for less (--cpus and --memory, or in the job file), or add a larger host");
}

bool fits_one_empty_host(std::span<const Host> hosts, const Unit& unit) {
  return std::any_of(hosts.begin(), hosts.end(), [&](const Host& host) {
    return has_joined(host) &&
           !misfit_whole(Host{.record = {.facts = host.record.facts}, .reporting = true}, unit);
  });
}

}  // namespace

Result<> check_could_ever_fit(std::span<const Host> hosts, const Job& job) {
  if (std::none_of(hosts.begin(), hosts.end(), has_joined)) return {};
  for (const TaskSpec& spec : job.record.spec->tasks) {
    if (auto fits = check_task(hosts, spec); !fits) return fits;
  }
  for (const std::vector<std::uint32_t>& group : job.groups) {
    if (group.size() == 1) continue;
    const Unit unit(job, group);
    if (fits_one_empty_host(hosts, unit) || !pack_on_empty(hosts, unit, has_joined).empty()) continue;
    return fail(
        fmt::format("task \"{}\" and the {} linked to it can never run", unit.tasks.front().spec->name,
                    group.size() - 1),
        fmt::format("they start together, and the hosts cannot hold their {} cores, {} of memory, traffic "
                    "and ports at once",
                    to_text(unit.total.cores), rounded(unit.total.memory)),
        "link fewer tasks, ask for less, or add hosts");
  }
  return {};
}

}  // namespace wattle::coordinator
