#include "agent/logic/scaling/qmix_observation.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace wattle::agent {
namespace {

using models::AgentNetwork;

/// Keeps ratios of remaining times finite when a container is about to end.
constexpr double least_seconds = 1e-3;
constexpr double typical_idle_share = 0.35;

double seconds_for(CoreSeconds work, Cores cores) {
  return std::max(work.value / core_count(cores), least_seconds);
}

/// The logarithm of `ratio`, as a share of that of `most`. Inlined, the divisor is a constant.
[[gnu::always_inline]] inline double log_scale(double ratio, double least, double most) {
  return std::log(std::clamp(ratio, least, most)) / std::log(most);
}

double flag(bool set) { return set ? 1 : 0; }

struct Totals {
  Cores requested;
  Cores granted;
  Cores used;
  CoreSeconds work;
  double longest_at_request = 0;
  double longest_cautious = 0;
  double longest_at_limit = 0;
  double size = 0;   ///< The host's cores, as an input.
  double lives = 0;  ///< From start to expected end, in seconds.
  Duration since_arrival = Duration::max();
};

Totals totals_of(const HostView& host) {
  Totals all{.size = log_scale(core_count(host.capacity.cores), 0.5, 256)};
  for (const ContainerView& one : host.containers) {
    all.requested += one.request;
    all.granted += one.limit;
    all.used += one.used;
    all.work += one.work_left;
    all.longest_at_request = std::max(all.longest_at_request, seconds_for(one.work_left, one.request));
    all.longest_cautious = std::max(all.longest_cautious, seconds_for(one.cautious_work_left, one.request));
    all.longest_at_limit = std::max(all.longest_at_limit, seconds_for(one.work_left, one.limit));
    all.lives += to_seconds(one.age) + seconds_for(one.work_left, one.limit);
    all.since_arrival = std::min(all.since_arrival, one.age);
  }
  return all;
}

/// What the publication's agent observes, normalised.
auto published_features(const HostView& host, const Totals& all, const ContainerView& own, int last_action) {
  const Cores cores = host.capacity.cores;
  const double seconds_left = seconds_for(own.work_left, own.request);
  return std::array{
      all.size,
      std::max(1 - all.granted / cores, 0.0),
      std::min(all.requested / cores, 1.0),
      1 / static_cast<double>(host.containers.size()),
      own.request / cores,
      log_scale(cores / own.request, 1, 256),
      log_scale(1 + seconds_left / to_seconds(host.slot), 1, 16),
      seconds_left / all.longest_at_request,
      2 * log_scale(seconds_left / seconds_for(all.work, cores), 0.25, 64),
      last_action / double{AgentNetwork::actions - 1},
  };
}

/// Above 1, the container would miss its deadline at its request.
double deadline_pressure(const ContainerView& own) {
  if (!own.due_in) return 0;
  const double seconds_due = std::max(to_seconds(*own.due_in), least_seconds);
  return std::min(seconds_for(own.cautious_work_left, own.request) / seconds_due, 2.0);
}

auto added_features(const HostView& host, const Totals& all, const ContainerView& own) {
  const Watts peak = host.curve.at(1, 1);
  const double idle_share = peak.value > 0 ? host.curve.idle / peak : typical_idle_share;
  return std::array{
      log_scale(own.limit / own.request, 1, 32),
      log_scale(own.usable / own.request, 1, 32),
      flag(own.usable < own.ceiling),
      flag(own.basis == WorkBasis::unknown),
      flag(own.basis == WorkBasis::overrun),
      deadline_pressure(own),
      host.capacity.memory > Bytes{} ? std::min(own.memory / host.capacity.memory, 1.0) : 0,
      4 * (std::clamp(idle_share, 0.25, 0.6) - typical_idle_share),
      seconds_for(own.cautious_work_left, own.request) / all.longest_cautious,
      seconds_for(own.work_left, own.limit) / all.longest_at_limit,
      std::min(all.used / host.capacity.cores, 1.0),
  };
}

/// What tells whether the host will stay on, and what another busy core costs it.
auto outlook_features(const HostView& host, const Totals& all) {
  const auto count = static_cast<double>(host.containers.size());
  // If work kept coming as it has, a container would arrive once in this time.
  const double usual_gap = all.lives / (count * count);
  const Cores cores = host.capacity.cores + host.held_by_services;
  const double load = std::min((all.used + host.held_by_services) / cores, 1.0);
  const Watts full = host.curve.at(1, 0);
  const Watts slope = host.curve.cpu + host.curve.cpu_squared * (2 * load);
  return std::array{
      log_scale(count, 1, 256),
      log_scale(1 + to_seconds(all.since_arrival) / usual_gap, 1, 16),
      host.held_by_services > Cores{} ? 0.5 + host.held_by_services / cores / 2 : 0,
      full.value > 0 ? std::clamp(slope / full, 0.0, 2.0) : 0.5,
  };
}

/// What tells how much of an extra core would be wasted.
auto speed_up_features(const ContainerView& own) {
  const double request = core_count(own.request);
  const double serial = own.serial_share.value_or(0);
  const double age = to_seconds(own.age);
  return std::array{
      flag(own.serial_share.has_value()),
      2 * std::sqrt(serial * request / (serial * request + 1 - serial)),
      log_scale(request, 0.125, 16),
      age / (age + seconds_for(own.work_left, own.limit)),
  };
}

}  // namespace

std::vector<float> qmix_observations(const HostView& host, std::span<const int> last_actions,
                                     models::QmixDesign::Observation kind) {
  const Totals all = totals_of(host);
  const auto outlook = outlook_features(host, all);
  std::vector<float> rows(host.containers.size() * AgentNetwork::inputs);
  for (std::size_t i = 0; i < host.containers.size(); ++i) {
    const ContainerView& own = host.containers[i];
    float* next = &rows[i * AgentNetwork::inputs];
    const auto write = [&](const auto&... parts) {
      static_assert((sizeof(parts) + ...) <= AgentNetwork::inputs * sizeof(double));
      const auto narrow = [](double value) { return static_cast<float>(value); };
      ((next = std::ranges::transform(parts, next, narrow).out), ...);
    };
    const auto published = published_features(host, all, own, last_actions[i]);
    if (kind == models::QmixDesign::Observation::published)
      write(published);
    else
      write(published, added_features(host, all, own), outlook, speed_up_features(own));
  }
  return rows;
}

}  // namespace wattle::agent
