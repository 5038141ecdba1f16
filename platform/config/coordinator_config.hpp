#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "core/cap.hpp"
#include "platform/config/toml_reader.hpp"
#include "platform/control.hpp"
#include "platform/switches/site_commands.hpp"
#include "platform/transport/address.hpp"

namespace wattle::platform {

inline constexpr std::string_view default_coordinator_config = "/etc/wattle/coordinator.toml";

/// What a coordinator needs before it can open its store. All else is a policy setting, and stored.
struct CoordinatorConfig {
  std::filesystem::path state_dir = "/var/lib/wattle-coordinator";
  std::filesystem::path socket = default_control_socket;
  Address listen{"0.0.0.0", 7420};
  std::optional<Address> advertise;  ///< What tokens tell agents; by default this machine's name.
  struct Store {
    std::string url;  ///< Empty is SQLite, in `state_dir`.
    std::filesystem::path password_file;
    std::int64_t keep_jobs = 1'000'000;
    std::int64_t keep_events = 1'000'000;

    bool operator==(const Store&) const = default;
  };
  Store store;
  std::string operator_group;
  std::string submit_group;
  std::string any_user_group;
  std::vector<Cap> caps;
  Bytes log_quota = 1_GiB;
  std::optional<Address> metrics;  ///< Where to serve /metrics; by default nowhere.
  std::string price;               ///< Like the next, a series as `read_rate` takes it, or empty.
  std::string carbon;
  std::map<std::string, std::filesystem::path> models;  ///< In place of the shipped ones, by name.
  SiteSwitches switches;
};

Result<CoordinatorConfig> read_coordinator_config(const TomlFile& file);

}  // namespace wattle::platform
