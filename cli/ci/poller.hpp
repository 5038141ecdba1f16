#pragma once

#include <map>

#include "cli/ci/service.hpp"
#include "cli/client.hpp"

namespace wattle::cli {

/// Reserves hosts for the jobs that wait in CI queues. It never releases one: a lease runs out, and a runner
/// that is busy by then keeps its own host on.
class Poller {
 public:
  struct PoolState {
    std::string hosts;
    std::uint32_t queued = 0;
    std::uint32_t running = 0;
    std::vector<std::string> reserved;
  };
  struct Round {
    std::vector<PoolState> pools;
    std::uint32_t unmatched = 0;  ///< Queued jobs that no pool takes.
    std::string one_unmatched;
    bool is_whole = true;  ///< Every queue has answered.
    std::vector<std::string> troubles;
  };

  Poller(const platform::CiConfig& config, const CiServices& services, Client& client)
      : config_(config), services_(services), client_(client) {}

  Round poll();

 private:
  /// False if the queue has not been seen for longer than a lease lasts.
  bool count(CiService& service, const std::string& queue, Round& round);
  void reserve(PoolState& pool, std::uint32_t hosts, const std::string& reason, Round& round);

  const platform::CiConfig& config_;
  const CiServices& services_;
  Client& client_;
  std::map<std::string, Time> unseen_since_;
};

}  // namespace wattle::cli
