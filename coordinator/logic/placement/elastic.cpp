#include "coordinator/logic/placement/elastic.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace wattle::coordinator {
namespace {

using Kind = PlacementReason::Kind;

double balance_of(const Resources& load, const Resources& capacity) {
  return (load.memory / capacity.memory) / (load.cores / capacity.cores);
}

// Finds the active host with the balance nearest 1 or, failing that, the asleep host that can be up soonest.
class Search {
 public:
  Search(const PlacementView& view, int threshold_percent)
      : view_(view), reason_{.threshold_percent = threshold_percent} {}

  void consider(const Host& host, std::optional<Misfit> misfit, const Resources& load, bool already_chosen) {
    if (host.record.removed) return;
    // An empty host waives θ, or a task as wide as a host could never start.
    const bool past_threshold =
        load.cores.value * 100 > host.capacity().cores.value * reason_.threshold_percent;
    if (!misfit && past_threshold && !host.empty()) misfit = Misfit::threshold;
    if (misfit) return reason_.misfits.count(*misfit);

    const Availability availability = host.availability();
    const double balance = balance_of(load, host.capacity());
    const bool wakes = availability == Availability::asleep && !already_chosen;
    // Work that fits an awake host starts at once, so a booting host comes second whatever its balance.
    const Rank rank{wakes, availability != Availability::awake,
                    wakes ? seconds_until_up(host) : std::abs(balance - 1)};
    if (best_ != nullptr && rank >= best_rank_) return;
    best_ = &host;
    best_rank_ = rank;
    reason_.kind = wakes ? Kind::needs_another_host : Kind::best_balance;
    reason_.balance = balance;
  }

  [[nodiscard]] const Host* best() const { return best_; }
  [[nodiscard]] PlacementReason reason() const { return reason_; }
  [[nodiscard]] PlacementReason reason(Kind kind) const {
    PlacementReason reason = reason_;
    reason.kind = kind;
    return reason;
  }

 private:
  using Rank = std::tuple<bool, bool, double>;

  [[nodiscard]] double seconds_until_up(const Host& host) const {
    const PowerRecord& power = host.record.power;
    const Duration rest = std::max(Duration::zero(), power.since + view_.settings.min_off - view_.now);
    return to_seconds(rest + (power.proof ? power.proof->boot_time : view_.settings.boot_timeout));
  }

  const PlacementView& view_;
  PlacementReason reason_;
  const Host* best_ = nullptr;
  Rank best_rank_;
};

std::vector<HostId> spread_out(const PlacementView& view, const Unit& unit, int threshold_percent) {
  std::vector<HostId> hosts = Spread(unit, false).place_all([&](const Spread& spread, std::size_t position) {
    Search search(view, threshold_percent);
    for (const Host& host : view.hosts) {
      search.consider(host, spread.misfit(host, position), spread.load_with(host, position),
                      spread.uses(host));
    }
    return search.best();
  });
  if (!hosts.empty()) return hosts;
  // Choosing by balance can miss a tight fit. This is the packing that the job was accepted on.
  return pack_on_empty(view.hosts, unit, [](const Host& host) {
    return host.empty() && host.availability() != Availability::closed;
  });
}

}  // namespace

Proposal ElasticPlacement::place(const PlacementView& view, const Unit& unit) {
  const int threshold = threshold_percent(view);
  Search whole(view, threshold);
  for (const Host& host : view.hosts)
    whole.consider(host, misfit_whole(host, unit), host.load() + unit.total, false);
  if (const Host* host = whole.best()) {
    return {.hosts = std::vector(unit.tasks.size(), host->id()), .reason = whole.reason()};
  }

  const Time waited = view.first_offered + view.settings.slot;
  if (view.now < waited) return {.reason = whole.reason(Kind::waits_a_slot), .offer_again = waited};
  if (unit.tasks.size() > 1) {
    if (auto hosts = spread_out(view, unit, threshold); !hosts.empty()) {
      return {.hosts = std::move(hosts), .reason = whole.reason(Kind::spread)};
    }
  }
  return {.reason = whole.reason(Kind::no_room)};
}

void ElasticPlacement::on_wake(const PlacementView& view) {
  percent_ = std::min(100, threshold_percent(view) + rise_per_wake);
  percent_at_ = view.now;
}

int ElasticPlacement::threshold_percent(const PlacementView& view) const {
  const Duration slot = view.settings.slot;
  const std::int64_t slots = view.now.time_since_epoch() / slot - percent_at_.time_since_epoch() / slot;
  return static_cast<int>(std::max<std::int64_t>(least_percent, percent_ - slots));
}

}  // namespace wattle::coordinator
