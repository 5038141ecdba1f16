#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "platform/fd.hpp"

namespace wattle::agent {

/// One of the kernel's perf events, counted on all CPUs. It needs CAP_PERFMON.
class ProcessorCounter {
 public:
  /// As in perf_event_open(2).
  ProcessorCounter(std::uint32_t type, std::uint64_t event);

  /// Since it was made, scaled up for the time that others had the hardware. Nothing where it cannot count,
  /// as in most virtual machines.
  [[nodiscard]] std::optional<double> read() const;

 private:
  std::vector<platform::Fd> cpus_;
};

}  // namespace wattle::agent
