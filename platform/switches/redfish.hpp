#pragma once

#include <memory>

#include "core/host.hpp"
#include "platform/redfish/client.hpp"

namespace wattle::platform {

/// Checks what an operator typed, and that its files can be read. Gives it back in one spelling, so that a
/// BMC equals itself. It sends nothing.
Result<RedfishSwitch> normalised(RedfishSwitch bmc);

/// A BMC through Redfish. Nothing here can cut power. It takes none of the BMC's few sessions, and holds no
/// connection between calls. Calls block; make one at a time.
class RedfishBmc {
 public:
  explicit RedfishBmc(RedfishSwitch settings) : settings_(std::move(settings)) {}

  /// A host that is on its way up or down is not off.
  Result<bool> is_on();
  /// Success means accepted, not done.
  Result<> power_on();

 private:
  Result<redfish::Json> system();
  Result<std::string> reset_type(const redfish::Json& action);
  Result<> switch_on(const redfish::Json& described);

  RedfishSwitch settings_;
  std::unique_ptr<redfish::Client> client_;  ///< Kept, since it remembers a refused password.
};

}  // namespace wattle::platform
