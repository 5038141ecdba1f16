#pragma once

// What simulated energy costs, in money and in CO2e, and where virtual time lies on the calendar.

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/rate.hpp"
#include "sim/run_result.hpp"

namespace wattle::study {

class Terms {
 public:
  static constexpr double default_price = 0.2;
  static constexpr std::array<std::string_view, 4> keys{"price", "currency", "carbon", "start"};

  /// `key` is one of `keys`. A relative path starts at `folder`.
  Result<> set(std::string_view key, std::string_view text, const std::filesystem::path& folder = {});
  /// After the last `set`: it puts the series on the virtual clock.
  Result<> settle();

  [[nodiscard]] const Rate& price() const { return price_; }
  [[nodiscard]] const Rate& carbon() const { return carbon_; }
  /// Nothing if the price is a series.
  [[nodiscard]] std::optional<double> flat_price() const;
  [[nodiscard]] std::string currency_sign() const;
  [[nodiscard]] std::optional<Time> start() const { return start_; }
  [[nodiscard]] const Tariffs& tariffs() const { return tariffs_; }
  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] std::vector<std::string> assumptions() const;

  // These count up to `span`, which is not before the run's end: from then on its fleet rests.
  [[nodiscard]] double cost_of(const sim::RunResult& result, Duration span) const;
  [[nodiscard]] std::optional<double> grams_of(const sim::RunResult& result, Duration span) const;
  /// A sentence for each series that lacks some of that time.
  [[nodiscard]] std::vector<std::string> gaps_in(const sim::RunResult& result, Duration span) const;

 private:
  [[nodiscard]] Worth worth_until(const sim::RunResult& result, Duration span) const;

  Rate price_;
  Rate carbon_;
  std::string currency_;
  std::optional<Time> start_;
  Tariffs tariffs_;
};

}  // namespace wattle::study
