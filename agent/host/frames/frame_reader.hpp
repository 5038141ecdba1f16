#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "agent/host/frames/processor_counter.hpp"
#include "agent/host/machine.hpp"
#include "core/frame.hpp"

namespace wattle::agent {

/// Reads the whole machine's metrics. It looks for its sensors once, when it is made.
class FrameReader {
 public:
  explicit FrameReader(Machine machine);

  /// Of the time since the last call, or since it was made.
  Frame read(Duration span);

 private:
  using Files = std::vector<std::filesystem::path>;
  struct Totals {
    std::array<std::optional<double>, metric_names.size()> of;
    std::vector<double> busy_seconds;  ///< By CPU.

    std::optional<double>& operator[](Metric metric) { return of[static_cast<std::size_t>(metric)]; }
  };

  void find_sensors();
  [[nodiscard]] Totals totals() const;
  void add_scheduler(Totals& totals) const;

  Machine machine_;
  Files disks_;
  Files network_bytes_;
  Files card_words_;
  Files gpu_loads_;
  Files fans_;
  Files cpu_heats_;
  Files gpu_heats_;
  ProcessorCounter cycles_;
  ProcessorCounter instructions_;
  ProcessorCounter cache_misses_;
  Totals last_;
};

}  // namespace wattle::agent
