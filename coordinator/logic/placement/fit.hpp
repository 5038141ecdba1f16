#pragma once

// Whether tasks fit hosts: for policies to search with, and for the one check that every proposal passes.

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "coordinator/logic/host.hpp"
#include "coordinator/logic/placement/networks.hpp"
#include "coordinator/logic/placement/unit.hpp"

namespace wattle::coordinator {

/// Why a host cannot take something. `threshold` is a policy's own reserve; the others are facts.
enum class Misfit {
  closed,
  withheld,
  failing,
  power_cap,
  labels,
  forbidden,
  too_old,
  image,
  ports,
  unreachable,
  cores,
  memory,
  bandwidth,
  gpus,
  earmarked,
  checkpoint,
  threshold,
};

inline constexpr std::size_t misfit_kinds = static_cast<std::size_t>(Misfit::threshold) + 1;

/// How many hosts were passed over, by cause.
class Misfits {
 public:
  void count(Misfit misfit) { ++hosts_.at(static_cast<std::size_t>(misfit)); }
  /// "2 hosts lack free cores, 1 host is not up or not ready"
  [[nodiscard]] std::string describe() const;

 private:
  std::array<std::uint32_t, misfit_kinds> hosts_{};
};

/// Why the task could never run on this host, whatever its size. For a host that has joined.
std::optional<Misfit> unsuited(const Host& host, const TaskSpec& spec);

/// Whether waking the host for the unit would leave GPUs idling.
inline bool wastes_gpus(const Host& host, const Resources& need) {
  return need.gpus == 0 && host.capacity().gpus > 0;
}

/// Whether what is free on the hosts could hold the unit, were it cut up at will. Spares a full cluster a
/// search.
class RoomInAll {
 public:
  void add(const Resources& left) {
    if (left.cores > Cores{} && left.memory >= Bytes{})
      room_ += {.cores = left.cores, .memory = left.memory, .gpus = std::max(left.gpus, 0)};
  }
  [[nodiscard]] bool holds(const Unit& unit) const { return unit.total.fits_in(room_); }

 private:
  Resources room_;
};

/// Why the whole unit cannot go on this host, if it cannot. It does not look at anchors.
std::optional<Misfit> misfit_whole(const Host& host, const Unit& unit);
/// The same, and the host must reach the unit's anchors among `hosts`.
std::optional<Misfit> misfit_whole(std::span<const Host> hosts, const Host& host, const Unit& unit);

/// A unit being spread over hosts one task at a time. It changes no host, so dropping it undoes it.
class Spread {
 public:
  /// Returns the host for the task whose turn it is, or null to give up.
  using Chooser = std::function<const Host*(const Spread&)>;
  /// Places the widest tasks first. If that leads into a network that is too small, it tries each network in
  /// turn. `on_empty_hosts` asks what would fit if every host were open and had nothing else to do. Returns
  /// a host for each task, or nothing.
  static std::vector<HostId> place_all(std::span<const Host> hosts, const Unit& unit, bool on_empty_hosts,
                                       const Chooser& choose);

  /// Counts a link to a task with no host yet as leaving the host, until that task joins it.
  [[nodiscard]] Resources need(const Host& host) const {
    return need_ - Resources{.bandwidth = added(host).to_peers * 2};
  }
  [[nodiscard]] Resources load_with(const Host& host) const {
    return need(host) + added(host).load + (on_empty_hosts_ ? Resources{} : host.load());
  }
  [[nodiscard]] std::optional<Misfit> misfit(const Host& host) const;
  [[nodiscard]] bool uses(const Host& host) const { return added(host).load.cores > Cores{}; }
  /// The place in the unit of the task whose turn it is, and the hosts of those before it.
  [[nodiscard]] std::size_t position() const { return task_ - unit_->tasks.data(); }
  [[nodiscard]] std::span<const std::optional<HostId>> chosen() const { return chosen_; }

 private:
  struct Added {
    Resources load;
    BitsPerSecond to_peers;  ///< Between the present task and its peers on this host.
  };

  /// With a `network`, it uses only the hosts that are in that one or name none.
  Spread(std::span<const Host> hosts, const Unit& unit, bool on_empty_hosts, std::string_view network);

  [[nodiscard]] const Added& added(const Host& host) const { return added_[number(host.id())]; }
  std::vector<HostId> run(const Chooser& choose);
  void turn_to(const UnitTask& task);

  std::span<const Host> hosts_;
  const Unit* unit_;
  bool on_empty_hosts_;
  std::string_view network_;
  std::vector<std::optional<HostId>> chosen_;
  std::vector<Added> added_;  ///< Indexed by HostId.
  std::set<std::pair<HostId, std::uint32_t>> ports_;

  // Of the task whose turn it is.
  const UnitTask* task_ = nullptr;
  Resources need_;
  std::set<HostId> peer_hosts_;
};

/// First fit on the hosts that `usable` accepts, as if they were empty. Returns a host for each task, or
/// nothing.
std::vector<HostId> pack_on_empty(std::span<const Host> hosts, const Unit& unit,
                                  const std::function<bool(const Host&)>& usable);
/// The packing that the unit's job was accepted on, on the open hosts that are empty now. For a policy whose
/// own choice has missed a tight fit.
std::vector<HostId> pack_as_accepted(std::span<const Host> hosts, const Unit& unit);

/// The check under every placement policy: why the proposal may not be carried out, if it may not.
std::optional<Misfit> check_proposal(std::span<const Host> hosts, const Unit& unit,
                                     std::span<const HostId> proposed);

}  // namespace wattle::coordinator
