#include "train/handover.hpp"

#include "train/checkpoint.hpp"
#include "train/files.hpp"
#include "train/own_log.hpp"

namespace wattle::train {
namespace {

Result<std::vector<Handover::Entrant>> test(const models::Weights& weights, const QmixOptions& options) {
  std::vector<models::Weights> entrants{weights};
  std::vector<Handover::Entrant> tested{{"new"}};
  const auto enter = [&](const char* name, const models::Weights& rival) {
    if (entrants.size() > 1 && entrants.back()->tensors() == rival->tensors()) return;
    entrants.push_back(rival);
    tested.push_back({name});
  };
  const Settings& settings = options.settings;
  if (const auto present = weights_at(options.output)) enter("present", *present);
  if (settings.from) enter(options.from.empty() ? "shipped" : "starting", settings.from);
  if (entrants.size() == 1) return std::vector<Handover::Entrant>{};

  const auto trials = settings.log ? std::vector{settings.log->trial()} : generated_trials();
  if (!trials) return fail(trials.error());
  return try_out(entrants, *trials).map([&](const std::vector<Outcome>& outcomes) {
    for (std::size_t i = 0; i < tested.size(); ++i) tested[i].outcome = outcomes[i];
    return tested;
  });
}

}  // namespace

Result<Handover> hand_over(const models::Weights& weights, const QmixOptions& options) {
  Handover handover;
  if (!options.force) {
    auto tested = test(weights, options);
    if (!tested) return fail(tested.error());
    handover.tested = std::move(*tested);
  }
  for (const Handover::Entrant& rival : handover.tested)
    handover.accepted &= !handover.tested.front().outcome.is_worse_than(rival.outcome);
  handover.path = handover.accepted ? options.output : options.output + ".rejected";
  return replace_file(handover.path, save_weights(*weights, {{"flags", as_flags(options.settings)}}))
      .map([&] { return handover; });
}

}  // namespace wattle::train
