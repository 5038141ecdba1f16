#include "coordinator/logic/placement/gnn.hpp"

#include <algorithm>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/placement/baselines.hpp"
#include "coordinator/logic/placement/curves.hpp"
#include "models/power_network.hpp"

namespace wattle::coordinator {
namespace {

/// The new work's run is judged at the middles of so many equal parts.
constexpr std::size_t moments = 3;
constexpr double packing_margin = 0.05;

struct Outlook {
  std::array<Duration, moments> from_now{};
  std::array<Activity, moments> activity;
};

/// Nothing if one of its programs has never run.
std::optional<Outlook> outlook_of(const Cluster& cluster, const Unit& unit) {
  std::vector<std::pair<const Signature*, Duration>> runs;
  Duration longest{1};
  for (const UnitTask& task : unit.tasks) {
    const Signature* signature = cluster.signatures.find(program_of(*task.spec)).get();
    if (signature == nullptr) return std::nullopt;
    runs.emplace_back(signature, cluster.expect(*task.spec).runtime.value_or(signature->length()));
    longest = std::max(longest, runs.back().second);
  }
  Outlook outlook;
  for (std::size_t moment = 0; moment < moments; ++moment) {
    const Duration age = outlook.from_now[moment] =
        from_seconds(to_seconds(longest) * (static_cast<double>(moment) + 0.5) / moments);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const auto& [signature, length] = runs[i];
      if (age < length)
        outlook.activity[moment] += Activity::of(signature->at(to_seconds(age) / to_seconds(length)),
                                                 {unit.tasks[i].spec->cores, unit.tasks[i].spec->memory});
    }
  }
  return outlook;
}

models::PowerGraph graph_for(const Host& host, const Activity& activity) {
  const Resources capacity = host.capacity();
  Frame frame{.cores = capacity.cores};
  frame[Metric::cpu_busy] = static_cast<float>(activity.cores / core_count(capacity.cores));
  frame[Metric::memory_used] =
      static_cast<float>(activity.memory_bytes / static_cast<double>(capacity.memory.value));
  frame[Metric::disk_bytes] = static_cast<float>(activity.disk_bytes);
  frame[Metric::network_bytes] = static_cast<float>(activity.network_bytes);
  return models::graph_of(frame, whole_host_curve(*host.record.facts));
}

/// Sums of watts over the moments. The time is the same for all hosts, so they stand for energy.
struct Forecast {
  const Candidate* candidate = nullptr;
  Watts with;
  Watts added;
};

std::vector<Forecast> forecasts_for(const PlacementView& view, std::span<const Candidate> candidates,
                                    const Outlook& outlook, bool plays_forward,
                                    std::span<HostActivity> hosts) {
  const std::size_t own_frames = plays_forward ? moments : 1;
  std::vector<models::PowerGraph> graphs;
  std::vector<std::array<Activity, moments>> own;
  graphs.reserve(candidates.size() * (own_frames + moments));
  own.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    HostActivity& host = hosts[number(candidate.host.id())];
    host.refresh(*view.cluster, candidate.host, view.now);
    std::array<Activity, moments> merged;
    for (std::size_t moment = 0; moment < moments; ++moment)
      merged[moment] = plays_forward ? host.at(view.now + outlook.from_now[moment]) : host.present();
    own.push_back(merged);
    for (std::size_t moment = 0; moment < own_frames; ++moment)
      graphs.push_back(graph_for(candidate.host, merged[moment]));
    for (std::size_t moment = 0; moment < moments; ++moment) {
      merged[moment] += outlook.activity[moment];
      graphs.push_back(graph_for(candidate.host, merged[moment]));
    }
  }

  const std::vector<FramePower> powers = view.models().gnn().predict(graphs);
  std::vector<Forecast> forecasts(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto frames = std::span(powers).subspan(i * (own_frames + moments));
    const PowerRecord& power = candidates[i].host.record.power;
    const bool may_go_off = power.consent && power.hold != Hold::on && view.settings.idle != "stay-on";
    Forecast& forecast = forecasts[i] = {&candidates[i]};
    for (std::size_t moment = 0; moment < moments; ++moment) {
      const Watts with = frames[own_frames + moment].mean;
      forecast.with += with;
      forecast.added += own[i][moment].any || !may_go_off ? with - frames[moment % own_frames].mean : with;
    }
  }
  return forecasts;
}

}  // namespace

Proposal GnnPlacement::place(const PlacementView& view, const Unit& unit) {
  const std::optional<Outlook> outlook =
      view.cluster != nullptr ? outlook_of(*view.cluster, unit) : std::nullopt;
  if (!outlook)
    return place_by_score(view, unit, by_score("it has no signature yet, so it takes the most used host"),
                          MostUsed::score);
  const std::vector<Candidate> candidates = candidates_for(view, unit);
  if (candidates.empty()) return Scored<MostUsed>().place(view, unit);
  if (candidates.size() == 1)
    return all_on(candidates[0].host, unit, "the only host that is on and has room");

  hosts_.resize(view.hosts.size());
  std::vector<Forecast> forecasts =
      forecasts_for(view, candidates, *outlook, variant_ == Variant::aware, hosts_);
  std::ranges::stable_sort(forecasts, {}, &Forecast::added);
  const Forecast& best = forecasts[0];
  const Forecast& second = forecasts[1];
  if (variant_ == Variant::packing && second.added - best.added <= best.with * packing_margin &&
      second.candidate->cpu_share() > best.candidate->cpu_share())
    return all_on(second.candidate->host, unit,
                  "busier than the host with the least predicted energy, and near it");
  return all_on(best.candidate->host, unit, "the least predicted energy");
}

}  // namespace wattle::coordinator
