#pragma once

#include <optional>
#include <span>
#include <vector>

#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// A sentence for each end of a link that no host is at. Such a link limits nothing.
std::vector<std::string> loose_ends(std::span<const NetworkLink> links, std::span<const Host> hosts);

/// The declared traffic on each of the links that `placement.links` lists.
class LinkLoads {
 public:
  /// With that of all tasks which hold room.
  explicit LinkLoads(const PlacementView& view);

  /// The first that joins the two. Null for one host, and for two that only their own cards limit.
  [[nodiscard]] const NetworkLink* between(HostId one, HostId other) const;
  void add(HostId one, HostId other, BitsPerSecond traffic);
  /// The share that is left. It is negative past the bandwidth.
  [[nodiscard]] double room_on(const NetworkLink& link) const;

 private:
  std::span<const Host> hosts_;
  std::span<const NetworkLink> links_;
  std::vector<BitsPerSecond> loads_;
};

}  // namespace wattle::coordinator
