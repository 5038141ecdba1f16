#include "coordinator/daemon/switches.hpp"

#include "platform/switches/wake_on_lan.hpp"

namespace wattle::coordinator {
namespace {

// Twice the hosts that boot at once by default, so that some dead BMCs leave room for the live ones.
constexpr std::size_t calls_at_once = 16;

}  // namespace

Switches::Switches(platform::Mailbox& mailbox) : workers_(calls_at_once, mailbox) {}

std::shared_ptr<platform::Bmc> Switches::bmc_of(HostId host, const IpmiSwitch& settings) {
  std::shared_ptr<platform::Bmc>& bmc = bmcs_[host];
  if (!bmc || bmc->settings() != settings) bmc = std::make_shared<platform::Bmc>(settings);
  return bmc;
}

void Switches::run(const SwitchOn& call, std::function<void(Result<>)> done) {
  if (const auto* settings = std::get_if<IpmiSwitch>(&call.power_switch)) {
    workers_.run([bmc = bmc_of(call.host, *settings)] { return bmc->power_on(); }, std::move(done));
  } else if (const auto* target = std::get_if<WakeOnLanSwitch>(&call.power_switch)) {
    workers_.run([target = *target] { return platform::send_magic_packet(target); }, std::move(done));
  } else {
    workers_.run([]() -> Result<> { return fail("the host has no switch"); }, std::move(done));
  }
}

void Switches::run(const ReadSwitch& call, std::function<void(Result<bool>)> done) {
  if (const auto* settings = std::get_if<IpmiSwitch>(&call.power_switch)) {
    workers_.run([bmc = bmc_of(call.host, *settings)] { return bmc->is_on(); }, std::move(done));
  } else {
    workers_.run([]() -> Result<bool> { return fail("the host has no BMC"); }, std::move(done));
  }
}

}  // namespace wattle::coordinator
