#pragma once

// Placement rules that are one scoring function. The lowest score wins; `merit` is the reason in the log.

#include <algorithm>
#include <cmath>

#include "coordinator/logic/placement/scored.hpp"

namespace wattle::coordinator {

struct FirstFit {
  static constexpr std::string_view merit = "the first host with room";
  static double score(const Candidate& /*host*/) { return 0; }
};

struct BestFit {
  static constexpr std::string_view merit = "it leaves the fewest cores free";
  static double score(const Candidate& host) { return static_cast<double>(host.left().cores.value); }
};

struct Balance {
  static constexpr std::string_view merit = "it keeps cores and memory most nearly in proportion";
  static double score(const Candidate& host) {
    const double cpu = host.cpu_share();
    const double memory = host.memory_share();
    return -std::min(cpu, memory) / std::max(cpu, memory);
  }
};

/// The work likes free room of its own shape, by the cosine of the two. The host likes being full.
struct TwoSided {
  static constexpr std::string_view merit = "the work and the host suit each other best";
  static double score(const Candidate& host) {
    const double cpu = host.need.cores / host.capacity.cores;
    const double memory = host.need.memory / host.capacity.memory;
    const double free_cpu = 1 - host.cpu_share() + cpu;
    const double free_memory = 1 - host.memory_share() + memory;
    const double by_work =
        (cpu * free_cpu + memory * free_memory) /
        std::sqrt((cpu * cpu + memory * memory) * (free_cpu * free_cpu + free_memory * free_memory));
    const double by_host = (host.cpu_share() + host.memory_share()) / 2;
    return -(by_work + by_host);
  }
};

struct LeastUsed {
  static constexpr std::string_view merit = "the least used host";
  static double score(const Candidate& host) { return host.cpu_share() + host.memory_share(); }
};

struct MostUsed {
  static constexpr std::string_view merit = "the most used host with room";
  static double score(const Candidate& host) { return -LeastUsed::score(host); }
};

/// In cores, at the host's own ratio of cores to memory, so that the two can be added.
inline double memory_left(const Candidate& host) {
  return (1 - host.memory_share()) * core_count(host.capacity.cores);
}

struct LeastDifference {
  static constexpr std::string_view merit = "it leaves the least difference between free cores and memory";
  static double score(const Candidate& host) {
    return std::abs(core_count(host.left().cores) - memory_left(host));
  }
};

struct LeastSum {
  static constexpr std::string_view merit = "it leaves the least cores and memory free";
  static double score(const Candidate& host) { return core_count(host.left().cores) + memory_left(host); }
};

struct AtRandom {
  static constexpr std::string_view merit = "drawn from the hosts with room";
  static double score(const Candidate& host) { return host.view.random.uniform(); }
};

}  // namespace wattle::coordinator
