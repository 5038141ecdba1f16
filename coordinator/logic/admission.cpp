#include "coordinator/logic/admission.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "coordinator/logic/placement/fit.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

bool has_joined(const Host& host) { return !host.record.removed && host.record.facts; }

Error none_suits(std::string what, const TaskSpec& spec, const Host* forbidding, const Host* too_old) {
  if (too_old != nullptr)
    return {std::move(what),
            fmt::format("the agents, such as {}'s, are too old for GPUs, health checks, workdir or shm_size",
                        too_old->name()),
            "upgrade them"};
  if (forbidding != nullptr) {
    return {std::move(what),
            fmt::format("no host allows all that it needs: {}, for one, forbids {}", forbidding->name(),
                        first_forbidden(forbidding->record.facts->allowed, spec)),
            "add that to [allow] in the configuration of a host's agent"};
  }
  std::vector<std::string> wanted;
  for (const auto& [key, value] : spec.host_labels) wanted.push_back(fmt::format("{}={}", key, value));
  return {std::move(what), fmt::format("no host has the labels {}", fmt::join(wanted, ", ")),
          "`wattle hosts --json` shows each host's labels"};
}

Result<> check_task(std::span<const Host> hosts, const TaskSpec& spec) {
  std::optional<Resources> largest;  // Of those with GPUs enough.
  std::optional<std::int32_t> most_gpus_on_offer;
  const Host* forbidding = nullptr;
  const Host* too_old = nullptr;
  for (const Host& host : hosts) {
    if (!has_joined(host)) continue;
    const std::optional<Misfit> misfit = unsuited(host, spec);
    if (misfit == Misfit::forbidden) forbidding = &host;
    if (misfit == Misfit::too_old) too_old = &host;
    if (misfit) continue;
    const Resources capacity = host.capacity();
    if (spec.needs().fits_in(capacity)) return {};
    most_gpus_on_offer = std::max(most_gpus_on_offer.value_or(0), capacity.gpus);
    if (capacity.gpus < spec.gpus) continue;
    if (!largest) largest = capacity;
    largest->cores = std::max(largest->cores, capacity.cores);
    largest->memory = std::max(largest->memory, capacity.memory);
  }
  const std::string what = fmt::format("task \"{}\" can never run", spec.name);
  if (!most_gpus_on_offer) return fail(none_suits(what, spec, forbidding, too_old));
  if (!largest) {
    return fail(what,
                fmt::format("no host that suits it has {} GPU(s); the most on offer is {}", spec.gpus,
                            *most_gpus_on_offer),
                "ask for fewer; if a host has more, `wattle sensors` there says why they are not found");
  }
  return fail(what,
              fmt::format("no host{} has {} cores and {} of memory; the most on offer is {} cores and {}",
                          spec.gpus > 0 ? " with GPUs enough" : "", to_text(spec.cores), rounded(spec.memory),
                          to_text(largest->cores), rounded(largest->memory)),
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
        fmt::format(
            "they start together, and the hosts cannot hold their {} cores, {} of memory, GPUs, traffic "
            "and ports at once",
            to_text(unit.total.cores), rounded(unit.total.memory)),
        "link fewer tasks, ask for less, or add hosts");
  }
  return {};
}

}  // namespace wattle::coordinator
