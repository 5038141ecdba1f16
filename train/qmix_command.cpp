#include <fmt/format.h>

#include "report/numbers.hpp"
#include "train/checkpoint.hpp"
#include "train/commands.hpp"
#include "train/files.hpp"
#include "train/handover.hpp"
#include "train/own_log.hpp"
#include "train/printing.hpp"

namespace wattle::train {
namespace {

using report::counted;

Result<> prepare_fine_tuning(QmixOptions& options) {
  if (options.log.path.empty()) return {};
  const auto from = weights_at(options.from);
  if (!from) return fail(from.error());
  auto log = LogStudy::read(options.log, options.settings.seed).and_then(OwnLog::from);
  if (!log) return fail(log.error());
  print_warnings(log->provenance());
  options.settings.from = *from;
  options.settings.design = (*from)->design();
  options.settings.log = std::make_shared<const OwnLog>(std::move(*log));
  return {};
}

Result<TrainingState> begin_or_resume(const QmixOptions& options) {
  std::error_code error;
  if (const auto size = std::filesystem::file_size(options.run.output, error);
      !error && size > 0 && !options.run.force) {
    if (const auto present = weights_at(options.run.output); !present)
      return fail(fmt::format("{:?} holds something other than sound weights", options.run.output),
                  present.error().cause, "name another output, or give --force to replace it");
  }
  TrainingState state = initial_state(options.settings);
  const auto resumed = options.run.resume(qmix_checkpoint.max_bytes, [&](std::string_view bytes) {
    return load_checkpoint(bytes, options.settings).map([&](TrainingState saved) {
      state = std::move(saved);
    });
  });
  if (!resumed) return fail(resumed.error());
  return state;
}

Rounds rounds_of(TrainingState& state, const Settings& settings) {
  return {"episode",
          state.episodes_done,
          settings.episodes,
          [&](int) {
            train_one_episode(state, settings);
            return check_loss(state.loss);
          },
          [&] { return fmt::format("epsilon {:.2f}, loss {:.4f}", epsilon_of(state, settings), state.loss); },
          [&](int) { return save_checkpoint(state, settings); }};
}

Json summary_of(const TrainingState& state, const QmixOptions& options, int resumed_at) {
  Json summary{{"finished", state.episodes_done == options.settings.episodes},
               {"episodes", options.settings.episodes},
               {"episodes_done", state.episodes_done},
               {"resumed_at", resumed_at},
               {"loss", state.loss}};
  if (options.settings.log) summary["assumptions"] = options.settings.log->provenance().assumptions;
  return summary;
}

void print_as_json(Json summary, const Handover& handover) {
  summary["weights"] = handover.path;
  summary["accepted"] = handover.accepted;
  summary["tested_on_log"] = handover.on_log;
  summary["test"] = Json::object();
  for (const auto& [name, outcome] : handover.tested)
    summary["test"][name] = {{"energy_kwh", outcome.energy / kilowatt_hour},
                             {"missed_tasks", outcome.missed}};
  print(summary);
}

void print_as_text(const TrainingState& state, const Handover& handover, const OwnLog* log) {
  if (log != nullptr) print_assumptions(log->provenance());
  if (!handover.tested.empty())
    fmt::print("Modelled, with the default policies, on {}:\n",
               handover.on_log && log != nullptr
                   ? counted(log->trial().workload->jobs.size(), "later job") + " of the log"
                   : "generated workloads");
  for (const auto& [name, outcome] : handover.tested)
    fmt::print("  {:<17} {:>#10.6g} kWh, {} late or rejected\n", name + " weights",
               outcome.energy / kilowatt_hour, counted(outcome.missed, "task"));
  fmt::print("Trained for {} episodes, to a loss of {:.4f}. The weights are in {:?}.\n", state.episodes_done,
             state.loss, handover.path);
}

int finish(const TrainingState& state, const QmixOptions& options, const std::string& checkpoint,
           Json summary) {
  const auto handover = hand_over(agent_network_of(state.online, options.settings.design), options);
  if (!handover) return complain(handover.error(), exit_failure);
  std::remove(checkpoint.c_str());
  if (options.run.json) {
    print_as_json(std::move(summary), *handover);
  } else {
    print_as_text(state, *handover, options.settings.log.get());
  }
  if (handover->accepted) return 0;
  std::fflush(stdout);
  return complain(
      {fmt::format("nothing is written to {:?}", options.run.output), "the new weights test worse",
       "keep the weights in use, or train with more --episodes or another --seed"},
      exit_failure);
}

}  // namespace

int run_qmix(QmixOptions options) {
  const auto prepared = options.run.check_paths({options.log.path, options.log.cluster}).and_then([&] {
    return prepare_fine_tuning(options);
  });
  if (!prepared) return complain(prepared.error(), exit_bad_input);
  const std::string checkpoint = options.run.checkpoint_path();
  auto state = begin_or_resume(options);
  if (!state) return complain(state.error(), exit_bad_input);
  const int resumed_at = state->episodes_done;
  Rounds rounds = rounds_of(*state, options.settings);
  if (auto trained = rounds.run(options.run); !trained) return complain(trained.error(), exit_failure);

  Json summary = summary_of(*state, options, resumed_at);
  if (state->episodes_done == options.settings.episodes)
    return finish(*state, options, checkpoint, std::move(summary));
  if (options.run.json) {
    summary["checkpoint"] = checkpoint;
    print(summary);
  } else {
    fmt::print("{}\n", rounds.how_to_resume(options.run));
  }
  return exit_code_of_pause();
}

}  // namespace wattle::train
