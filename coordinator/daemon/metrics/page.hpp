#pragma once

#include <optional>
#include <string>

#include "coordinator/daemon/metrics/store_figures.hpp"
#include "coordinator/daemon/metrics/survey.hpp"

namespace wattle::coordinator {

/// In Prometheus's text format. There is no survey if the loop did not answer.
std::string metrics_page(const std::optional<ClusterFigures>& survey, const StoreFigures& store);

}  // namespace wattle::coordinator
