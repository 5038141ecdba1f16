#pragma once

#include "core/messages.hpp"

namespace wattle::bench {

/// Stands for an agent: it runs for ever whatever it is given, and each report has new counters.
class ObedientHost {
 public:
  ObedientHost(std::uint32_t index, Time now);

  [[nodiscard]] const HostFacts& facts() const { return report_.facts; }
  [[nodiscard]] std::size_t running() const { return report_.attempts.size(); }
  [[nodiscard]] std::uint64_t epoch() const { return report_.stamp.epoch; }
  void obey(const HostOrders& orders, Time now);
  const HostReport& report(Time now);

 private:
  HostReport report_;
};

}  // namespace wattle::bench
