#pragma once

// The agent's configuration file, as docs/reference.md describes it.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/host.hpp"
#include "platform/config/meter_config.hpp"
#include "platform/config/toml_reader.hpp"
#include "platform/transport/address.hpp"

namespace wattle::platform {

struct AgentConfig {
  struct Cluster {
    std::optional<std::filesystem::path> token_file;
    std::optional<Address> coordinator;  ///< In place of the token's.
    std::vector<Address> coordinators;   ///< Likewise, where several share a store.

    bool operator==(const Cluster&) const = default;
  };
  struct Host {
    std::optional<Cores> cores;  ///< The machine's, if absent; likewise `memory`.
    std::optional<Bytes> memory;
    Cores reserve_cores;
    std::optional<Bytes> reserve_memory;
    BitsPerSecond bandwidth{1'000'000'000};
    std::string address;
    Labels labels;
    std::string cgroup_parent;  ///< "/a/group" or "name.slice". It confines the agent.
    /// Those that it offers, by UUID or by number. Absent is all, or none if the agent is confined.
    std::optional<std::vector<std::string>> gpus;

    bool operator==(const Host&) const = default;
  };
  struct Engine {
    std::optional<std::filesystem::path> socket;
    std::string network;                             ///< Empty is the engine's default.
    std::optional<std::filesystem::path> auth_file;  ///< As `docker login` writes it.
    std::vector<std::string> emulates;               ///< Architectures beside the host's own.

    bool operator==(const Engine&) const = default;
  };
  struct Scaling {
    std::string policy = "qmix";
    std::optional<std::filesystem::path> weights;
    bool advise = false;        ///< Say what would be done to limits, and leave them alone.
    bool advise_alone = false;  ///< The same, but only while the host is in no cluster.
  };
  struct Power {
    enum class Shutdown { none, logind, command };
    Shutdown shutdown = Shutdown::none;
    std::vector<std::string> shutdown_command;
    std::vector<std::string> veto_command;
    std::vector<std::string> ignore_containers;  ///< Names, with the shell's wildcards.
    std::string wake_interface;
    bool check_wake_arming = true;              ///< Of the card that the coordinator names.
    std::vector<std::string> ignore_processes;  ///< "name" or "user:name", with the shell's wildcards.
    Shutdown suspend = Shutdown::none;
    std::vector<std::string> suspend_command;
    Duration suspend_timeout = 2min;
    std::vector<std::string> pause_command;
    std::vector<std::string> resume_command;

    bool operator==(const Power&) const = default;
  };
  struct Readiness {
    std::vector<std::filesystem::path> mounts;
    std::vector<std::filesystem::path> devices;
    std::vector<std::string> command;
    Duration interval = 30s;
    Duration timeout = 10s;  ///< For each check.

    bool operator==(const Readiness&) const = default;
  };
  struct Migration {
    bool checkpoints = true;           ///< Where the engine can make them.
    Address listen{"0.0.0.0", 7421};   ///< For other agents, and only while one is to fetch a checkpoint.
    std::optional<Address> advertise;  ///< By default, the host's address with that port.

    bool operator==(const Migration&) const = default;
  };
  struct Allow {
    std::vector<std::filesystem::path> mounts;
    std::vector<std::filesystem::path> devices;
    std::vector<PortRange> ports;
    std::optional<std::vector<std::string>> users;  ///< Absent allows any.
  };

  std::optional<std::filesystem::path> state_dir;
  std::optional<Address> metrics;
  Cluster cluster;
  Host host;
  Engine engine;
  Scaling scaling;
  MeterConfig meter;
  bool ebpf = true;
  bool history = true;
  Power power;
  Readiness readiness;
  Migration migration;
  Allow allow;

  [[nodiscard]] bool confined() const { return !host.cgroup_parent.empty(); }
};

/// Relative paths count from `folder`. An error's `what` holds one line for each fault.
Result<AgentConfig> parse_agent_config(const TomlFile& file, const std::filesystem::path& folder = {});
Result<AgentConfig> read_agent_config(const std::filesystem::path& path);

}  // namespace wattle::platform
