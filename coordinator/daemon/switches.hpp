#pragma once

#include <functional>
#include <map>
#include <memory>

#include "coordinator/logic/effects.hpp"
#include "platform/switches/ipmi.hpp"
#include "platform/workers.hpp"

namespace wattle::coordinator {

/// Carries out the state machine's calls to power switches, off the loop's thread.
class Switches {
 public:
  explicit Switches(platform::Mailbox& mailbox);

  // `done` runs on the loop's thread.
  void run(const SwitchOn& call, std::function<void(Result<>)> done);
  void run(const ReadSwitch& call, std::function<void(Result<bool>)> done);

 private:
  std::shared_ptr<platform::Bmc> bmc_of(HostId host, const IpmiSwitch& settings);

  std::map<HostId, std::shared_ptr<platform::Bmc>> bmcs_;  ///< Each remembers its cipher suite.
  platform::Workers workers_;
};

}  // namespace wattle::coordinator
