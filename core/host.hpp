#pragma once

#include <string>
#include <variant>

#include "core/energy.hpp"
#include "core/job.hpp"
#include "core/resources.hpp"

namespace wattle {

struct PortRange {
  std::uint16_t first = 0;
  std::uint16_t last = 0;

  bool operator==(const PortRange&) const = default;
};

/// What a host lets tasks use. Paths cover all below them.
struct AllowList {
  std::vector<std::string> mounts;
  std::vector<std::string> devices;
  std::vector<PortRange> ports;
  std::optional<std::vector<std::string>> users;  ///< Absent allows any.

  bool operator==(const AllowList&) const = default;
};

/// The first thing that the task needs and the list lacks, such as "the mount /data"; empty if there is none.
/// It goes by spelling alone, so the host checks again after following symbolic links.
std::string first_forbidden(const AllowList& allowed, const TaskSpec& task);

/// The host label that names a host's networks, with commas between them.
inline constexpr std::string_view network_label = "wattle.network";

/// What a checkpoint needs of the host that restores it.
struct CheckpointFacts {
  std::string platform;   ///< Both hosts must have the same, such as "x86_64 runc cgroup2".
  std::string cpu_flags;  ///< In order, with spaces between them.
  std::string endpoint;   ///< "host:port", where other agents fetch its checkpoints.

  bool operator==(const CheckpointFacts&) const = default;
};

/// A program picks its instructions when it starts, and a restore does not check that they still exist.
bool can_restore(const CheckpointFacts& target, const CheckpointFacts& source);

/// An IPv4 subnet that a machine can broadcast on.
struct Segment {
  std::uint32_t network = 0;  ///< In the machine's byte order, like `mask`.
  std::uint32_t mask = 0;

  [[nodiscard]] bool holds(std::string_view address) const;
  bool operator==(const Segment&) const = default;
};

/// The newest kind of task that this release's agent can run. 1 brought GPUs, health checks and `exec`.
inline constexpr std::uint32_t newest_task_format = 1;

/// Stands for an image's name, the same however it is spelled.
enum class ImageKey : std::uint64_t {};
ImageKey image_key(std::string_view name);
inline constexpr std::size_t most_images_reported = 1000;

/// What an agent says about its host.
struct HostFacts {
  std::string hardware_id;  ///< Differs between two machines booted from one disk image.
  std::string
      kernel_boot;      ///< The kernel's boot id; empty if the agent is confined to a part of its machine.
  std::string address;  ///< Where linked tasks on other hosts reach this one.
  Resources capacity;   ///< For tasks: the host's reserve is already taken off.
  Labels labels;
  PowerCurve curve;  ///< Of the whole host, as configured or assumed.
  std::optional<FittedCurve> fitted;
  bool can_shut_down = false;  ///< Its own configuration names a way to do so.
  bool can_sleep = false;
  bool can_hand_over = false;                  ///< It can be either end of a move.
  std::optional<CheckpointFacts> checkpoints;  ///< Without them, only tasks that may restart can move.
  std::vector<Segment> segments;               ///< Where it can relay Wake-on-LAN.
  AllowList allowed;
  std::uint32_t task_format = newest_task_format;
  std::string architecture;      ///< As images spell it: "amd64".
  std::vector<ImageKey> images;  ///< Those that its engine holds, in order.

  bool operator==(const HostFacts&) const = default;
};

struct IpmiSwitch {
  std::string address;
  std::uint16_t port = 623;
  std::string user;
  std::string password_file;  ///< On the coordinator's machine, read at each use.
  int cipher_suite = 0;       ///< 3 or 17; 0 tries 17, then 3.

  bool operator==(const IpmiSwitch&) const = default;
};

struct WakeOnLanSwitch {
  std::string mac;
  std::string address;  ///< The IPv4 broadcast address of the host's segment, or any address on it.
  std::uint16_t port = 9;

  bool operator==(const WakeOnLanSwitch&) const = default;
};

/// Its files are on the coordinator's machine, and are read at each use.
struct RedfishSwitch {
  std::string url;
  std::string user;
  std::string password_file;
  std::string system;   ///< An id or a UUID, for a BMC with several.
  std::string ca_file;  ///< In place of the system's authorities.
  std::string pin;      ///< The certificate's fingerprint, in place of any authority.

  bool operator==(const RedfishSwitch&) const = default;
};

/// A site's own commands. They stand in the coordinator's file, so that setting a switch cannot run a
/// program.
struct CommandSwitch {
  std::string name;
  std::string argument;      ///< Tells them which host is meant, such as a socket of a power strip.
  bool reads_state = false;  ///< There is a command that says whether the host is on.

  bool operator==(const CommandSwitch&) const = default;
};

/// How the coordinator switches a host on, if it can.
using PowerSwitch = std::variant<std::monostate, IpmiSwitch, WakeOnLanSwitch, RedfishSwitch, CommandSwitch>;

/// Whether it can also say that its host is off.
bool reads_state(const PowerSwitch& power_switch);

}  // namespace wattle
