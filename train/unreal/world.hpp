#pragma once

// The set-up of Yuan et al.: groups of containers that talk come to ten hosts, and leave again.

#include <deque>
#include <functional>

#include "core/random.hpp"
#include "models/unreal.hpp"

namespace wattle::train {

/// Of three resources. The largest host that there can be has 100 of each.
using Amounts = std::array<float, 3>;

struct Group {
  static constexpr std::size_t most_containers = 10;

  std::vector<Amounts> needs;
  std::array<std::array<float, most_containers>, most_containers> traffic{};  ///< Both ways alike.
};

struct Arrivals {
  std::function<Group(Random&)> draw;
  /// A group leaves when so many more have come.
  std::size_t lifetime = 20;
  /// The mean need, which says how much of each resource is of use beside the others.
  Amounts usual_need{1, 1, 1};

  static Arrivals published();
};

class GroupWorld {
 public:
  static constexpr std::size_t hosts = 10;

  /// For the next container. It fits at least one host.
  struct Choices {
    std::array<models::Prospect, hosts> prospects{};
    std::array<float, hosts> fits{};  ///< 1 or 0.
  };
  /// The falls in the objective, in the variance of utilisation, and in the fragments.
  using Rewards = std::array<float, models::UnrealNetwork::heads>;
  struct Totals {
    double objective = 0;  ///< Cost plus delay.
    std::size_t groups = 0;
    std::size_t rejected = 0;
  };

  /// `arrivals` must outlast it.
  GroupWorld(const Arrivals& arrivals, Random random);

  [[nodiscard]] const Choices& choices() const { return choices_; }
  /// What placing the next container there adds to the objective.
  [[nodiscard]] float price_of(std::size_t host) const;
  /// If a later container of the group then fits nowhere, the whole group is rejected.
  Rewards place(std::size_t host);
  /// Of the groups that are settled.
  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  struct Host {
    Amounts capacity;
    Amounts free;
    float price;
    float processing;
  };
  struct Link {
    float capacity = 1;
    float free = 1;
    float delay = 0;
  };
  struct Placed {
    Group group;
    std::vector<std::size_t> hosts;
    float objective = 0;
  };

  [[nodiscard]] const Link& link(std::size_t one, std::size_t other) const;
  void hold(const Placed& placed, std::size_t container, float sign);
  void release(Placed& placed);
  void settle_and_draw();
  [[nodiscard]] models::Prospect prospect_of(std::size_t host) const;
  bool look();
  float go_to_next_choice();
  [[nodiscard]] float variance() const;
  [[nodiscard]] float fragments() const;

  const Arrivals& arrivals_;
  Random random_;
  std::array<Host, hosts> hosts_{};
  std::array<std::array<Link, hosts>, hosts> links_{};  ///< The lower number comes first.
  std::deque<Placed> groups_;                           ///< The last is being placed.
  Choices choices_;
  Totals totals_;
};

}  // namespace wattle::train
