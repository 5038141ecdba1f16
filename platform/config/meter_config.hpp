#pragma once

// The table [meter] of the agent's configuration, as docs/reference.md describes it.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/energy.hpp"
#include "platform/config/toml_reader.hpp"
#include "platform/url.hpp"

namespace wattle::platform {

struct MeterConfig {
  /// For a BMC's figures, whether they come from the device or from a command.
  struct Ipmi {
    std::vector<std::string> sensors;  ///< To add up, in place of those that the names suggest.
    bool trust_deactivated = false;

    bool operator==(const Ipmi&) const = default;
  };

  std::optional<EnergySource> source;  ///< Absent is "auto".
  std::optional<PowerCurve> curve;
  /// The power network that corrects the curve where there is no sensor. An empty path is the shipped one.
  std::optional<std::filesystem::path> gnn;
  std::optional<Duration> interval;  ///< Between polls. Absent leaves it to the source.
  bool gpus = true;

  // At most one of these four is given.
  std::vector<std::string> command;
  std::optional<WebService> url;
  std::optional<WebService> redfish;
  std::string hwmon;  ///< "CHIP", "CHIP/power1" or "CHIP/LABEL".

  std::optional<std::string> pointer;  ///< To the watts in JSON.
  double scale = 1;                    ///< Turns a bare or JSON number into watts.
  std::string system;
  std::string chassis;
  Ipmi ipmi;

  /// The meter that the operator has described, if any.
  [[nodiscard]] std::optional<EnergySource> described() const;
  bool operator==(const MeterConfig&) const = default;
};

MeterConfig read_meter_config(const TomlTable& table, const std::filesystem::path& folder);

}  // namespace wattle::platform
