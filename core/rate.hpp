#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/tariff.hpp"

namespace wattle {

/// A price or a carbon intensity that changes over time, and where it comes from.
struct RateSeries {
  std::shared_ptr<const Tariff> tariff;
  std::string source;    ///< The file or the schedule, as its user wrote it.
  std::string reading;   ///< How that was understood, as printable words that can follow "follows".
  std::string currency;  ///< If a file's header names one.
  std::string file;      ///< Like the next, empty for a daily schedule.
  std::string sha256;
};

/// Of a kWh. At most one of the two is set.
struct Rate {
  std::optional<double> flat;
  std::optional<RateSeries> series;

  explicit operator bool() const { return flat || series; }
  [[nodiscard]] std::shared_ptr<const Tariff> tariff() const { return series ? series->tariff : nullptr; }
};

}  // namespace wattle
