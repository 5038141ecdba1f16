#pragma once

#include "core/tariff.hpp"
#include "platform/config/coordinator_config.hpp"

namespace wattle::coordinator {

class Coordinator;

/// The series of price and carbon that are in force.
class GridSeries {
 public:
  /// Reads both afresh, and hands them to `logic`. One that is faulty is logged and stays as it was, since a
  /// broken feed must not keep a cluster from running. Returns those faults.
  std::vector<Error> read(const platform::CoordinatorConfig& config, Coordinator& logic);

 private:
  std::shared_ptr<const Tariff> price_;
  std::shared_ptr<const Tariff> carbon_;
};

Result<> check_grid_series(const platform::CoordinatorConfig& config);

}  // namespace wattle::coordinator
