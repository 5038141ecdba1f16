#include "agent/daemon/gpu_watch.hpp"

#include <algorithm>
#include <utility>

#include "agent/daemon/detached.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

constexpr Duration look_period = 2s;
constexpr Duration search_period = 30s;

}  // namespace

GpuWatch::GpuWatch(const platform::AgentConfig& config, std::filesystem::path procfs, Agent& agent,
                   std::shared_ptr<platform::Mailbox> mailbox)
    : offered_(config.host.gpus), procfs_(std::move(procfs)), agent_(agent), mailbox_(std::move(mailbox)) {
  if (offered_ ? !offered_->empty() : !config.confined()) take(look({}, offered_, procfs_));
}

GpuWatch::Look GpuWatch::look(std::vector<Gpu> known, const Names& offered,
                              const std::filesystem::path& procfs) {
  Look found{.gpus = std::move(known)};
  if (found.gpus.empty()) {
    auto all = find_nvidia_gpus(procfs);
    if (!all) return {.trouble = describe(all.error())};
    found.gpus = std::move(*all);
    std::erase_if(found.gpus, [&](const Gpu& gpu) {
      return offered && std::ranges::none_of(*offered, std::bind_front(&Gpu::is_called, &gpu));
    });
  }
  for (const std::string& name : offered.value_or(std::vector<std::string>{}))
    if (std::ranges::none_of(found.gpus, [&](const Gpu& gpu) { return gpu.is_called(name); }))
      found.trouble = "[host] gpus names " + in_quotes(name) + ", which `nvidia-smi -L` does not list";
  for (const Gpu& gpu : found.gpus) found.sightings.push_back({gpu.id, gpu.is_busy()});
  return found;
}

void GpuWatch::take(Look found) {
  const Time now = platform::now();
  if (std::exchange(trouble_, found.trouble) != found.trouble && !trouble_.empty())
    platform::log::warning("not all GPUs are offered: {}", trouble_);
  if (found.gpus.size() != gpus_.size()) platform::log::info("offering {} GPU(s)", found.gpus.size());
  gpus_ = std::move(found.gpus);
  due_ = now + (gpus_.empty() ? search_period : look_period);
  agent_.on_gpus(found.sightings, now);
}

void GpuWatch::tick(Time now) {
  if (now < due_) return;
  due_ = never;
  run_detached(
      mailbox_,
      [known = gpus_, offered = offered_, procfs = procfs_] { return look(known, offered, procfs); },
      [this](const Look& found) { take(found); });
}

}  // namespace wattle::agent
