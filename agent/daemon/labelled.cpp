#include "agent/daemon/labelled.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <ctime>

#include "agent/daemon/engine/task_containers.hpp"
#include "agent/host/kernel_file.hpp"
#include "agent/logic/labels.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;

// A deadline must not move when the agent restarts, and not every engine can be asked.
Duration age_of_process(const std::filesystem::path& procfs, int pid) {
  const auto ticks = process_stat(procfs, pid, StatField::start_ticks);
  timespec uptime{};
  if (!ticks || ::clock_gettime(CLOCK_BOOTTIME, &uptime) != 0) return {};
  const Duration born =
      from_seconds(static_cast<double>(*ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK)));
  return std::max(std::chrono::seconds(uptime.tv_sec) + Duration(uptime.tv_nsec / 1000) - born,
                  Duration::zero());
}

// runc puts its helper in the group before it writes the limit, which would then pass for a change by the
// owner.
bool is_being_set_up(const std::filesystem::path& procfs, int pid) {
  return read_kernel_file(procfs / std::to_string(pid) / "comm").value_or("").starts_with("runc:[");
}

}  // namespace

void LabelledContainers::review(Time now, bool sampled) {
  ++reviews_;
  for (const SampledContainer& container : sampler_.containers()) {
    if (container.who->labels.empty()) continue;
    Known& known = known_[container.who->id];
    known.reviewed = reviews_;
    if (!container.running() || container.inode != known.inode) let_go(known, now);
    if (container.running() && !known.run && !known.left_alone) take_up(known, container, now);
    if (!known.run || !sampled) continue;
    if (known.service)
      services_.on_sampled(*known.run, container.usage, now);
    else
      agent_.on_usage(*known.run, container.usage, std::nullopt, now);
  }
  for (auto entry = known_.begin(); entry != known_.end();) {
    const bool gone = entry->second.reviewed != reviews_;
    if (gone) let_go(entry->second, now);
    entry = gone ? known_.erase(entry) : std::next(entry);
  }
}

void LabelledContainers::take_up(Known& known, const SampledContainer& container, Time now) {
  if (is_being_set_up(sampler_.machine().roots.procfs, container.pid)) return;
  const Identity& who = *container.who;
  known.left_alone = true;
  // Any agent's task may inherit such labels from its image.
  if (who.attempt || who.labels.contains(owner_label)) return;
  // A name can pass to another container, and two engines can both have it.
  const std::string name = fmt::format("{} ({:.12})", who.name, who.id);
  auto terms =
      terms_from_labels(who.labels, now - age_of_process(sampler_.machine().roots.procfs, container.pid));
  if (!terms) log::warning("{} is left alone: {}", name, wattle::describe(terms.error()));
  if (!terms || !*terms) return;

  (*terms)->found_at =
      cpu_limit_of(sampler_.mounts(), container.group.cpu).value_or(sampler_.machine().size.cores);
  known = {.run = agent_.on_labelled(**terms, now),
           .inode = container.inode,
           .request = (*terms)->request,
           .service = (*terms)->service,
           .reviewed = reviews_};
  log::info("{} is taken up as {} with at least {} cores", name, known.service ? "a service" : "a job",
            to_text(known.request));
  limits_.adopt(*known.run, name, container.group.cpu, std::nullopt);
  if (known.service) services_.add(*known.run, container.group);
}

void LabelledContainers::let_go(Known& known, Time now) {
  const auto run = std::exchange(known.run, std::nullopt);
  if (!run) return;
  services_.remove(*run);
  limits_.release(*run);
  agent_.on_labelled_gone(*run, now);
}

void LabelledContainers::pin(AttemptId id) {
  services_.remove(id);
  for (const auto& entry : known_)
    if (entry.second.run == id) agent_.on_owner_limit(id, entry.second.request, platform::now());
}

bool LabelledContainers::describe(MetricsSnapshot::Container& container) const {
  const auto known = known_.find(container.id);
  const Limits::Standing* standing =
      known != known_.end() && known->second.run ? limits_.find(*known->second.run) : nullptr;
  if (standing == nullptr) return false;
  container.kind = known->second.service ? JobKind::service : JobKind::batch;
  container.request = known->second.request;
  container.limit = standing->limit;
  container.resizable = standing->resizable && !limits_.advises();
  // Until it would change the limit, its advice is the one that is there.
  if (standing->resizable && limits_.advises())
    container.advised = standing->advised.value_or(standing->limit.value_or(sampler_.machine().size.cores));
  return true;
}

}  // namespace wattle::agent
