#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/host/sensors/gauge.hpp"

namespace wattle::agent {

struct Gpu {
  std::string id;  ///< Its UUID.
  std::string name;
  Gauge gauge;
  unsigned index = 0;  ///< As nvidia-smi numbers it.
  /// Whether a program computes on it, or it has stopped answering. One that only drives a display is free.
  std::function<bool()> is_busy;

  [[nodiscard]] bool is_called(const std::string& word) const {
    return word == id || word == std::to_string(index);
  }
};

/// Through the driver's library, which is loaded only if the driver is. None without the driver.
Result<std::vector<Gpu>> find_nvidia_gpus(const std::filesystem::path& procfs);

}  // namespace wattle::agent
