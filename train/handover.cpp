#include "train/handover.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "train/checkpoint.hpp"
#include "train/files.hpp"
#include "train/own_log.hpp"

namespace wattle::train {
namespace {

// As when the log's later jobs are services, or end before a slot does.
bool tells_nothing(const std::vector<Outcome>& outcomes) {
  constexpr double least_difference = 1e-4;
  return std::ranges::all_of(outcomes, [&](const Outcome& one) {
    return one.missed == outcomes[0].missed &&
           std::abs(one.energy / outcomes[0].energy - 1) < least_difference;
  });
}

std::string unused_name(const std::string& wanted) {
  std::string name = wanted;
  std::error_code error;
  for (int count = 2; std::filesystem::exists(name, error); ++count)
    name = fmt::format("{}.{}", wanted, count);
  return name;
}

Result<Handover> test(const models::Weights& weights, const QmixOptions& options) {
  std::vector<models::Weights> entrants{weights};
  std::vector<Handover::Entrant> tested{{"new"}};
  const auto enter = [&](const char* name, const models::Weights& rival) {
    if (entrants.size() > 1 && entrants.back()->tensors() == rival->tensors()) return;
    entrants.push_back(rival);
    tested.push_back({name});
  };
  const Settings& settings = options.settings;
  if (const auto present = weights_at(options.run.output)) enter("present", *present);
  if (settings.from) enter(options.from.empty() ? "shipped" : "starting", settings.from);
  if (entrants.size() == 1) return Handover{};

  Result<std::vector<Outcome>> outcomes;
  if (settings.log) outcomes = try_out(entrants, {&settings.log->trial(), 1});
  const bool on_log = !outcomes || !tells_nothing(*outcomes);
  if (!on_log)
    outcomes = generated_trials().and_then(
        [&](const std::vector<Trial>& trials) { return try_out(entrants, trials); });
  if (!outcomes) return fail(outcomes.error());
  for (std::size_t i = 0; i < tested.size(); ++i) tested[i].outcome = (*outcomes)[i];
  const auto beats_new = [&](const Outcome& rival) { return outcomes->front().is_worse_than(rival); };
  return Handover{
      .tested = std::move(tested), .on_log = on_log, .accepted = std::ranges::none_of(*outcomes, beats_new)};
}

}  // namespace

Result<Handover> hand_over(const models::Weights& weights, const QmixOptions& options) {
  Result<Handover> handover = options.run.force ? Handover{} : test(weights, options);
  if (!handover) return handover;
  handover->path = handover->accepted ? options.run.output : unused_name(options.run.output + ".rejected");
  return replace_file(handover->path, save_weights(*weights, {{"flags", as_flags(options.settings)}}))
      .map([&] { return *handover; });
}

}  // namespace wattle::train
