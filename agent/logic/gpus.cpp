// Which attempt has which GPU. The coordinator only counts them.

#include <algorithm>
#include <utility>

#include "agent/logic/agent.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

// For so long after an attempt's end, a sighting may still show its program.
constexpr Duration afterglow = 5s;

}  // namespace

bool Agent::is_held(const Gpu& gpu) const {
  return std::any_of(attempts_.begin(), attempts_.end(), [&](const auto& entry) {
    const AttemptStatus& status = entry.second->record.status;
    return status.phase < AttemptPhase::finishing && is_among(gpu.seen.id, status.gpus);
  });
}

std::int32_t Agent::gpus_in_outside_use() const {
  return static_cast<std::int32_t>(
      std::ranges::count_if(gpus_, [&](const Gpu& gpu) { return gpu.seen.busy && !is_held(gpu); }));
}

std::vector<std::string> Agent::free_gpus(std::int32_t count) const {
  std::vector<std::string> ids;
  for (const Gpu& gpu : gpus_)
    if (std::ssize(ids) < count && !gpu.seen.busy && !is_held(gpu)) ids.push_back(gpu.seen.id);
  return ids;
}

void Agent::release_gpus(const AttemptStatus& status, Time now) {
  for (Gpu& gpu : gpus_)
    if (is_among(gpu.seen.id, status.gpus)) gpu = {{.id = gpu.seen.id}, now};
}

void Agent::on_gpus(const std::vector<GpuSighting>& gpus, Time now) {
  const std::pair before(gpus_.size(), gpus_in_outside_use());
  const std::vector<Gpu> known = std::exchange(gpus_, {});
  for (const GpuSighting& seen : gpus) {
    Gpu& gpu = gpus_.emplace_back(Gpu{seen, now - afterglow});
    for (const Gpu& earlier : known)
      if (earlier.seen.id == seen.id) gpu.released = earlier.released;
    gpu.seen.busy &= now >= gpu.released + afterglow;
  }
  setup_.facts.capacity.gpus = static_cast<std::int32_t>(gpus_.size());
  if (before != std::pair(gpus_.size(), gpus_in_outside_use())) report_due_ = at_once;
}

void Agent::on_gpu_energy(AttemptId attempt, Joules energy) {
  if (Attempt* found = lookup(attempt, AttemptPhase::running))
    found->record.status.consumed.gpu_energy = energy;
}

}  // namespace wattle::agent
