#pragma once

// The actor-critic of UNREAL-CP (Yuan et al.), with its two auxiliary heads.

#include <array>
#include <memory>

#include "models/layers.hpp"

namespace wattle::models {

inline constexpr FileKind unreal_weights{.name = "unreal-weights", .version = 1, .max_bytes = 4 << 20};

/// One host that the next container of a group could go to. The three resources are shares of the largest
/// host's, and traffic counts in tens of the group's mean pair.
struct Prospect {
  std::array<float, 3> free{};
  std::array<float, 3> need{};
  std::array<float, 3> group_left{};  ///< This container and those after it.
  float price = 1;                    ///< Of a unit of resource, against the mean host's.
  float processing = 1;               ///< Its time there, likewise.
  float kept_traffic = 0;             ///< With the containers that are on this host.
  float split_traffic = 0;            ///< With those on others.
  float coming_traffic = 0;           ///< With those that have no host yet.
  float delay = 0;                    ///< Summed over the split pairs, in tens of a mean link's.
  float link_room = 1;                ///< The least share that is left of any link that it would use.
};

/// One set of weights for any number of hosts: each is encoded, and joined with the mean code of all.
class UnrealNetwork {
 public:
  static constexpr std::size_t width = 32;
  /// For each host: the actor's logit, and the Q values of the two auxiliary tasks.
  static constexpr std::size_t heads = 3;

  struct Output {
    Rows hosts;
    float value = 0;

    [[nodiscard]] float logit(std::size_t host) const { return hosts.values[host * heads]; }
  };

  static const Layout& layout();
  static Result<std::shared_ptr<const UnrealNetwork>> load(std::string_view bytes);
  explicit UnrealNetwork(const Tensors& tensors);

  /// There is at least one prospect.
  [[nodiscard]] Output judge(std::span<const Prospect> prospects) const;

 private:
  Layer encode_;
  Layer join_;
  Layer heads_;
  Layer value_;
};

}  // namespace wattle::models
