#pragma once

#include "coordinator/daemon/front_desk.hpp"
#include "coordinator/daemon/grid_series.hpp"
#include "coordinator/daemon/inventory_keeper.hpp"
#include "coordinator/daemon/loaded_config.hpp"
#include "coordinator/daemon/metrics/endpoint.hpp"

namespace wattle::coordinator {

/// The configuration that is in force, and the way to another while the daemon runs.
class LiveConfig {
 public:
  struct Parts {
    Services& services;
    FrontDesk& desk;
    InventoryKeeper& inventory;
  };

  LiveConfig(platform::CoordinatorConfig config, std::uint16_t port, Parts parts, MetricsEndpoint metrics);

  /// A failure changes nothing.
  Result<> change_to(const LoadedConfig& loaded);

 private:
  void move_metrics(const std::optional<platform::Address>& address);

  platform::CoordinatorConfig config_;
  std::uint16_t port_;
  Parts parts_;
  std::optional<MetricsEndpoint> metrics_;  ///< Absent if its address could not be had.
  GridSeries grid_;
};

}  // namespace wattle::coordinator
