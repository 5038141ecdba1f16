#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/host.hpp"

namespace wattle::agent {

/// Sends magic packets for a coordinator that is not on the sleeping host's subnet. No call waits.
class WakeRelay {
 public:
  /// Only to a subnet of this host's, so that a coordinator cannot aim it at anything else.
  void send(const WakeOnLanSwitch& target, Time now);
  /// Call it every second.
  void tick(Time now);

  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  /// Why a recent packet did not leave; empty if all did.
  [[nodiscard]] std::string trouble() const;

 private:
  struct Attempt {
    Time when;
    std::string trouble;
  };

  std::vector<Segment> segments_;
  Time segments_due_;
  std::map<std::string, Attempt> recent_;  ///< By MAC address.
};

}  // namespace wattle::agent
