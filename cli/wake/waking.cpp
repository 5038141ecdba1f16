#include "cli/wake/waking.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/poll.hpp"
#include "platform/switches/calls.hpp"
#include "platform/switches/segments.hpp"
#include "platform/switches/switch.hpp"

namespace wattle::cli {
namespace {

// Some BMCs crash when they are asked more often for long.
constexpr Duration longest_pause = 5s;

std::string why_unverified(const PowerSwitch& settings) {
  const auto* target = std::get_if<WakeOnLanSwitch>(&settings);
  if (target == nullptr) return "its switch has no status command to verify that";
  const auto holds_it = [&](const Segment& segment) { return segment.holds(target->address); };
  if (std::ranges::any_of(platform::local_segments(), holds_it)) return "Wake-on-LAN cannot be verified";
  return "but this machine is not on the segment of " + target->address +
         ", and routers seldom pass Wake-on-LAN on: run this on a machine that is";
}

// A refusal is final, since each try with a wrong password brings a locked account nearer. A request that
// was accepted and did nothing is repeated: the host may still have been on its way down.
Result<Woken> wake(platform::Switch& device, const PowerSwitch& settings, Duration timeout) {
  const Time give_up = platform::now() + timeout;
  for (Duration pause = 500ms;; pause = std::min(2 * pause, longest_pause)) {
    if (const auto accepted = device.power_on(); !accepted) return fail(accepted.error());
    if (!reads_state(settings)) return Woken{.note = why_unverified(settings)};
    std::this_thread::sleep_for(std::clamp<Duration>(give_up - platform::now(), 0s, pause));
    const auto is_on = device.is_on();
    if (is_on.value_or(false)) return Woken{.verified = true};
    if (platform::now() < give_up) continue;
    if (!is_on) return fail("it was switched on, but that is not verified", describe(is_on.error()));
    return fail("its switch still says \"off\" after " + to_text(timeout), {},
                "check its mains power, or wait longer with --timeout");
  }
}

}  // namespace

void wake_hosts(const platform::Inventory& inventory, WakePace pace,
                const std::function<void(const std::string& host, const Result<Woken>&)>& tell) {
  std::signal(SIGPIPE, SIG_IGN);
  platform::Mailbox mailbox;
  platform::SwitchCalls calls(mailbox);
  std::size_t started = 0;
  std::size_t settled = 0;
  for (Time next_start = platform::now(); settled < inventory.hosts.size(); mailbox.deliver()) {
    for (; started < inventory.hosts.size() && next_start <= platform::now(); next_start += pace.stagger) {
      const platform::Inventory::Host& host = inventory.hosts[started++];
      calls.run([device = platform::make_switch(host.name, host.power_switch, inventory.site),
                 settings = host.power_switch, pace] { return wake(*device, settings, pace.timeout); },
                [&tell, &settled, name = host.name](const Result<Woken>& woken) {
                  ++settled;
                  tell(name, woken);
                });
    }
    std::array watches{platform::Watch{.fd = mailbox.fd()}};
    platform::poll(watches, started < inventory.hosts.size() ? next_start : never);
  }
}

}  // namespace wattle::cli
