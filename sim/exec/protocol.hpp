#pragma once

// The lines that wattle and a policy program exchange. docs/own-policy.md describes them. A reader's error
// is the `cause` of a larger one.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/logic/scaling/policy.hpp"
#include "coordinator/logic/placement/policy.hpp"
#include "core/error.hpp"

namespace wattle::sim::exec {

/// New keys leave it as it is. It rises only when a key goes or changes its meaning.
inline constexpr int protocol_version = 1;

template <class T = void>
using Parsed = tl::expected<T, std::string>;

std::string greeting(std::string_view role, std::uint64_t seed);
Parsed<> read_greeting(std::string_view line);

/// What a placement request says beyond the view and the unit.
struct Offer {
  std::vector<const coordinator::Host*> changed;
  std::vector<HostId> fits;
  std::vector<HostId> spread;
};

struct Placing {
  std::vector<HostId> hosts;  ///< Not yet checked. Empty if the unit waits.
  std::optional<Duration> retry_in;
};

std::string place_request(const coordinator::PlacementView& view, const coordinator::Unit& unit,
                          const Offer& offer);
Parsed<Placing> read_placing(std::string_view line, std::size_t tasks);

std::string scale_request(HostId id, const agent::HostView& host);
Parsed<agent::Proposal> read_cores(std::string_view line);

}  // namespace wattle::sim::exec
