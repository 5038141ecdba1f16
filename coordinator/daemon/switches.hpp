#pragma once

#include <functional>
#include <map>
#include <memory>

#include "coordinator/logic/coordinator.hpp"
#include "platform/sql/postgres.hpp"
#include "platform/switches/calls.hpp"
#include "platform/switches/switch.hpp"

namespace wattle::coordinator {

/// Carries out the state machine's calls to power switches, off the loop's thread.
class Switches {
 public:
  /// With a lease, a host is switched only while that holds.
  Switches(platform::SiteSwitches site, platform::Mailbox& mailbox,
           std::shared_ptr<const platform::LeadersLease> lease = {})
      : site_(std::move(site)), lease_(std::move(lease)), calls_(mailbox) {}

  // `done` runs on the loop's thread.
  void run(const SwitchOn& call, const std::string& name, std::function<void(Result<>)> done);
  void run(const ReadSwitch& call, const std::string& name, std::function<void(Result<bool>)> done);

  /// The next call starts afresh, even with a password that was refused a moment ago.
  void forget(HostId host) { known_.erase(host); }

  [[nodiscard]] const platform::SiteSwitches& site() const { return site_; }
  /// Every switch then starts afresh.
  void set_site(platform::SiteSwitches site);
  /// Fails if the coordinator's file no longer has what the switch needs, or its password is out of reach.
  [[nodiscard]] Result<> check_backed(const PowerSwitch& settings) const;
  /// Keeps each host on whose switch fails that check.
  void guard_against_lost_switches(Coordinator& logic, Time now) const;

 private:
  struct Known {
    PowerSwitch settings;
    std::shared_ptr<platform::Switch> device;  ///< It remembers a cipher suite, or a refused password.
  };

  std::shared_ptr<platform::Switch> device_of(HostId host, const std::string& name,
                                              const PowerSwitch& settings);

  platform::SiteSwitches site_;
  std::shared_ptr<const platform::LeadersLease> lease_;
  std::map<HostId, Known> known_;
  platform::SwitchCalls calls_;
};

}  // namespace wattle::coordinator
