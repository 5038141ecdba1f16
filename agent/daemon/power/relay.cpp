#include "agent/daemon/power/relay.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "platform/log.hpp"
#include "platform/switches/segments.hpp"
#include "platform/switches/wake_on_lan.hpp"

namespace wattle::agent {
namespace {

constexpr Duration segments_period = 30s;
// Orders answer each report, and a busy host sends many.
constexpr Duration least_spacing = 500ms;
// Packets closer together than this belong to one wake-up.
constexpr Duration memory = 90s;

}  // namespace

void WakeRelay::send(const WakeOnLanSwitch& target, Time now) {
  const auto [known, is_new] = recent_.try_emplace(target.mac);
  Attempt& attempt = known->second;
  if (!is_new && now - attempt.when < least_spacing) return;
  attempt.when = now;

  segments_ = platform::local_segments();
  const bool is_near = std::ranges::any_of(segments_, [&](Segment one) { return one.holds(target.address); });
  const Result<> sent = is_near ? platform::send_magic_packet(target)
                                : fail(in_quotes(target.address) + " is on none of this host's subnets");
  const std::string trouble = sent ? "" : describe(sent.error());
  if (std::exchange(attempt.trouble, trouble) == trouble && !is_new) return;
  if (sent)
    platform::log::info("waking {} on the subnet of {}", target.mac, target.address);
  else
    platform::log::warning("cannot wake {}: {}", target.mac, trouble);
}

void WakeRelay::tick(Time now) {
  std::erase_if(recent_, [&](const auto& entry) { return now - entry.second.when > memory; });
  if (now < segments_due_) return;
  segments_due_ = now + segments_period;
  segments_ = platform::local_segments();
}

std::string WakeRelay::trouble() const {
  for (const auto& entry : recent_)
    if (!entry.second.trouble.empty()) return entry.second.trouble;
  return {};
}

}  // namespace wattle::agent
