#pragma once

#include "cli/client.hpp"
#include "core/host.hpp"

namespace wattle::cli {

/// What `wattle host add` and `wattle host set` take about a host's switch.
struct PowerFlags {
  void declare(Options command);
  /// The request's `switch` and `allowed` fields, for those that were given.
  [[nodiscard]] Fallible<Json> fields() const;

  std::string ipmi;
  std::string ipmi_user;
  std::string ipmi_password_file;
  std::uint32_t ipmi_cipher_suite = 0;
  std::string wol;
  std::string wol_address;
  RedfishSwitch redfish;
  CommandSwitch commands;
  bool no_switch = false;
  bool allow = false;
  bool forbid = false;
};

}  // namespace wattle::cli
