#pragma once

#include <memory>
#include <optional>

#include "agent/host/accounting/tally.hpp"
#include "agent/host/cgroups/cgroups.hpp"

namespace wattle::agent {

struct NetworkUse {
  Bytes received;
  Bytes sent;
};

struct SampledContainer {
  /// A group is made before its first process joins it, and may outlast its last.
  enum class State { empty, running, ended };

  std::shared_ptr<Identity> who;
  ContainerGroup group;
  std::uint64_t inode = 0;  ///< Of its group in the cpu tree. A restarted container has another.
  State state = State::empty;
  int pid = 0;  ///< Of one of its processes; 0 if none is known.
  Usage usage;  ///< Since its group was made.
  std::optional<Joules> energy;
  std::vector<std::string> gpus;  ///< Those that are its alone.
  std::optional<Joules> gpu_energy;
  std::optional<NetworkUse> network;  ///< Since it was first seen. Only eBPF counts it.
  bool out_of_memory = false;         ///< Known once it has ended, if its group outlasted it.

  [[nodiscard]] bool running() const { return state == State::running; }
};

}  // namespace wattle::agent
