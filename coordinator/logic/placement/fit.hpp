#pragma once

// Whether tasks fit hosts: for policies to search with, and for the one check that every proposal passes.

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "coordinator/logic/host.hpp"
#include "coordinator/logic/placement/unit.hpp"

namespace wattle::coordinator {

/// Why a host cannot take something. `threshold` is a policy's own reserve; the others are facts.
enum class Misfit {
  closed,
  withheld,
  labels,
  forbidden,
  ports,
  unreachable,
  cores,
  memory,
  bandwidth,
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

/// Whether tasks on the two hosts can talk: they share a network, or either names none.
bool reach_each_other(const Host& a, const Host& b);

/// Why the whole unit cannot go on this host, if it cannot.
std::optional<Misfit> misfit_whole(const Host& host, const Unit& unit);

/// A unit being spread over hosts one task at a time. It changes no host, so dropping it undoes it.
class Spread {
 public:
  /// `on_empty_hosts` asks what would fit if every host were open and had nothing else to do.
  Spread(const Unit& unit, bool on_empty_hosts);

  /// Counts a link to a task with no host yet as leaving the host, until that task joins it.
  [[nodiscard]] Resources load_with(const Host& host, std::size_t position) const;
  [[nodiscard]] std::optional<Misfit> misfit(const Host& host, std::size_t position) const;
  [[nodiscard]] bool uses(const Host& host) const { return added_.contains(host.id()); }

  /// Returns the host for a task, or null to give up.
  using Chooser = std::function<const Host*(const Spread&, std::size_t position)>;
  /// Places the widest tasks first. Returns a host for each task, or nothing.
  std::vector<HostId> place_all(const Chooser& choose);

 private:
  struct Added {
    Resources load;
    std::set<std::uint32_t> ports;
  };

  [[nodiscard]] Resources extra(HostId host, std::size_t position) const;

  const Unit* unit_;
  bool on_empty_hosts_;
  std::vector<std::optional<HostId>> hosts_;
  std::map<HostId, Added> added_;
};

/// First fit on the hosts that `usable` accepts, as if they were empty. Returns a host for each task, or
/// nothing.
std::vector<HostId> pack_on_empty(std::span<const Host> hosts, const Unit& unit,
                                  const std::function<bool(const Host&)>& usable);

/// The check under every placement policy: why the proposal may not be carried out, if it may not.
std::optional<Misfit> check_proposal(std::span<const Host> hosts, const Unit& unit,
                                     std::span<const HostId> proposed);

}  // namespace wattle::coordinator
