#include "coordinator/daemon/standby.hpp"

#include <csignal>
#include <thread>

#include "coordinator/daemon/open_store.hpp"
#include "coordinator/daemon/request.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"
#include "platform/service.hpp"

namespace wattle::coordinator {
namespace {

constexpr Duration try_period = 250ms;

/// False if it is to stop.
bool answer_until(Time until, const Error& why, platform::ControlServer& control,
                  const platform::Signals& signals) {
  const Error refusal{"this coordinator is a standby", describe(why),
                      "use the leader's machine, or a key from `wattle key add`"};
  for (Time now = platform::now(); now < until; now = platform::now()) {
    if (const auto signal = signals.take()) {
      if (signal != SIGHUP) return false;
      platform::log::info("a standby reads its configuration again when it takes over");
    }
    for (const platform::Call& call : control.serve(now))
      control.answer(call.id, Request::as_line(Request::error_line(refusal, false)), now);
    std::vector<platform::Watch> watches = control.watches();
    watches.push_back({.fd = signals.fd()});
    platform::poll(watches, until);
  }
  return true;
}

}  // namespace

Result<std::optional<platform::Lead>> stand_by(const platform::CoordinatorConfig& config,
                                               const platform::Signals& signals) {
  auto control = platform::ControlServer::listen(config.socket);
  if (!control) return fail(control.error());
  const auto candidate = candidate_for(config);
  platform::Service service;
  for (std::string told;;) {
    auto lead = candidate->try_to_lead();
    if (lead) {
      // The server can end the last leader's session before that leader knows.
      std::this_thread::sleep_for(platform::lease_time);
      platform::log::info("this coordinator leads");
      return std::move(*lead);
    }
    if (lead.error().for_good) return fail(lead.error().why);
    if (const std::string why = describe(lead.error().why); std::exchange(told, why) != why) {
      // Without a cure, another leads and all is well.
      platform::log::write(
          lead.error().why.cure.empty() ? platform::log::Level::info : platform::log::Level::error,
          "standing by: " + why, {});
      platform::Service::ready();
      service.show("Standing by: " + why);
    }
    std::ignore = service.feed_watchdog(platform::now());
    if (!answer_until(platform::now() + try_period, lead.error().why, *control, signals)) return std::nullopt;
  }
}

}  // namespace wattle::coordinator
