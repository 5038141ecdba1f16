#include "train/evolved/instances.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wattle::train {
namespace {

using models::Formula;

/// Of a host's peak. Power is linear from there.
constexpr double idle_share = 0.7;
/// The free share of a host that is off, so that nothing fits it.
constexpr float no_room = -1;

std::size_t in_whole_lanes(std::size_t values) {
  return (values + Formula::lanes - 1) / Formula::lanes * Formula::lanes;
}

/// The number of instances, rounded up to whole vectors.
constexpr std::size_t padded = 64;
using Choices = std::array<std::int32_t, padded>;

/// For each instance, the first host with room and the highest score, or -1. A NaN loses to any number.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
Choices
best_hosts(const Formula::Leaves& leaves, const float* scores, std::size_t hosts) {
  const auto [cpu, memory, free_cpu, free_memory, balance] = leaves;
  constexpr float lowest = std::numeric_limits<float>::lowest();
  Choices best;
  best.fill(-1);
  float highest[padded];
  std::fill_n(highest, padded, -INFINITY);
  std::int32_t* chosen = best.data();
  for (std::size_t host = 0; host < hosts; ++host) {
    for (std::size_t i = 0; i < padded; ++i) {
      const std::size_t at = host * Instances::count + i;
      const float score = scores[at] > lowest ? scores[at] : lowest;
      const int wins =
          int{cpu[i] <= free_cpu[at]} & int{memory[i] <= free_memory[at]} & int{score > highest[i]};
      highest[i] = wins != 0 ? score : highest[i];
      chosen[i] = wins != 0 ? static_cast<std::int32_t>(host) : chosen[i];
    }
  }
  return best;
}

}  // namespace

/// Each leaf of a formula, host by host and within that by instance.
class Instances::Hosts {
 public:
  void wake(std::size_t instance, Demand load) {
    const std::size_t host = on_[instance]++;
    if (host == most_on_) {
      ++most_on_;
      for (std::vector<float>* leaf : {&cpu_, &memory_, &free_cpu_, &free_memory_, &balance_})
        leaf->resize(values(), no_room);
    }
    free_cpu_[host * count + instance] = free_memory_[host * count + instance] = 1;
    power_[instance] += idle_share;
    add(instance, host, load);
  }

  void place(const Lanes& cpu, const Lanes& memory, const Score& score) {
    for (std::size_t host = 0; host < most_on_; ++host) {
      std::ranges::copy(cpu, &cpu_[host * count]);
      std::ranges::copy(memory, &memory_[host * count]);
    }
    const Formula::Leaves leaves{cpu_.data(), memory_.data(), free_cpu_.data(), free_memory_.data(),
                                 balance_.data()};
    const Choices best = best_hosts(leaves, score(leaves, values()), most_on_);
    for (std::size_t instance = 0; instance < count; ++instance) {
      const Demand need{cpu[instance], memory[instance]};
      best[instance] < 0 ? wake(instance, need) : add(instance, best[instance], need);
    }
  }

  [[nodiscard]] const Energies& power() const { return power_; }

 private:
  [[nodiscard]] std::size_t values() const { return in_whole_lanes((most_on_ - 1) * count + padded); }

  void add(std::size_t instance, std::size_t host, Demand need) {
    const std::size_t at = host * count + instance;
    balance_[at] = models::balance_of(free_cpu_[at] -= need.cpu, free_memory_[at] -= need.memory);
    power_[instance] += (1 - idle_share) * need.cpu;
  }

  std::array<std::size_t, count> on_{};
  std::size_t most_on_ = 0;
  Energies power_{};
  std::vector<float> cpu_, memory_, free_cpu_, free_memory_, balance_;
};

Instances::Instances(Random random, const std::function<Demand(Random&)>& draw) {
  for (std::size_t instance = 0; instance < count; ++instance) {
    first_loads_[instance].resize(most_first_hosts - random.below(most_first_hosts / 2 + 1));
    for (Demand& load : first_loads_[instance]) {
      load = draw(random);
      const double filled = random.uniform(0.2, 0.9);
      for (std::size_t added = 0; added < containers; ++added) {
        const Demand next = draw(random);
        if (std::max(load.cpu + next.cpu, load.memory + next.memory) > filled) break;
        load = {load.cpu + next.cpu, load.memory + next.memory};
      }
    }
    for (std::size_t step = 0; step < containers; ++step) {
      const Demand need = draw(random);
      cpu_[step][instance] = need.cpu;
      memory_[step][instance] = need.memory;
    }
  }
}

Instances::Energies Instances::energies(const Score& score) const {
  Hosts hosts;
  for (std::size_t instance = 0; instance < count; ++instance)
    for (const Demand load : first_loads_[instance]) hosts.wake(instance, load);
  Energies sums{};
  for (std::size_t step = 0; step < containers; ++step) {
    hosts.place(cpu_[step], memory_[step], score);
    for (std::size_t instance = 0; instance < count; ++instance) sums[instance] += hosts.power()[instance];
  }
  for (double& sum : sums) sum /= containers;
  return sums;
}

Instances::Energies Instances::energies(const Formula& formula) const {
  std::vector<float> scratch;
  return energies([&](const Formula::Leaves& leaves, std::size_t values) {
    return formula.evaluate(leaves, values, scratch);
  });
}

}  // namespace wattle::train
