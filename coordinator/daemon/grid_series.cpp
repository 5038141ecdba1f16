#include "coordinator/daemon/grid_series.hpp"

#include "coordinator/logic/coordinator.hpp"
#include "platform/clock.hpp"
#include "platform/grid/rate_source.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {
namespace {

namespace log = platform::log;
using platform::RateKind;

std::string_view key_of(RateKind kind) { return kind == RateKind::price ? "grid.price" : "grid.carbon"; }

Result<Rate> rate_in(const platform::CoordinatorConfig& config, RateKind kind) {
  const std::string& source = kind == RateKind::price ? config.price : config.carbon;
  if (source.empty()) return Rate{};
  return platform::read_rate(source, kind).map_error([&](Error error) {
    error.what = fmt::format("{}: {}", key_of(kind), error.what);
    return error;
  });
}

Result<> renew(std::shared_ptr<const Tariff>& tariff, const platform::CoordinatorConfig& config,
               RateKind kind) {
  const auto rate = rate_in(config, kind);
  if (!rate) {
    const Error trouble{tariff ? "the old series stays" : "it goes on without the series",
                        describe(rate.error())};
    log::error("{}", describe(trouble));
    return fail(trouble);
  }
  tariff = rate->tariff();
  if (!tariff) return {};
  log::info("{} follows {}", key_of(kind), rate->series->reading);
  if (const Time now = platform::now(); !tariff->mean(now, now + 1s))
    log::warning("{} has no value for the present, so no work is moved by it now", key_of(kind));
  return {};
}

}  // namespace

std::vector<Error> GridSeries::read(const platform::CoordinatorConfig& config, Coordinator& logic) {
  std::vector<Error> troubles;
  for (const Result<>& renewed :
       {renew(price_, config, RateKind::price), renew(carbon_, config, RateKind::carbon)})
    if (!renewed) troubles.push_back(renewed.error());
  logic.set_tariffs({price_, carbon_});
  return troubles;
}

Result<> check_grid_series(const platform::CoordinatorConfig& config) {
  for (const RateKind kind : {RateKind::price, RateKind::carbon})
    if (const auto rate = rate_in(config, kind); !rate) return fail(rate.error());
  return {};
}

}  // namespace wattle::coordinator
