#include <algorithm>
#include <map>

#include "cli/commands.hpp"
#include "cli/faults.hpp"
#include "cli/study/as_json.hpp"
#include "cli/study/as_page.hpp"
#include "cli/study/as_text.hpp"
#include "cli/study/experiment.hpp"
#include "cli/what_if.hpp"
#include "core/text.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::string input;
  std::map<std::string, std::string> policies;
  VariantFlags variant;
  PriceFlags price;
  std::uint32_t seed = 1;
  std::string schedule;
  std::string html;
  bool faults = false;
  std::uint32_t seeds = 1;
};

Result<study::Plan> plan_for(const Arguments& arguments, study::NamedFiles& files) {
  if (study::experiment_in(arguments.input))
    return fail(printable(arguments.input) + " is an experiment", "", "run it with wattle compare");
  study::Plan plan{.seeds = {arguments.seed}};
  if (auto priced = arguments.price.apply_to(plan); !priced) return fail(priced.error());
  auto given = arguments.variant.assignments();
  if (!given) return fail(given.error());
  for (const auto& [key, name] : arguments.policies)
    if (!name.empty()) given->push_back({key, name});
  auto variant = study::make_variant(*given, files);
  if (!variant) return fail(variant.error());
  const auto input = files.input(arguments.input);
  if (!input) return fail(input.error());

  study::Comparison& comparison = plan.comparisons.emplace_back();
  comparison.policies.push_back(
      {.name = plain_name(*variant), .input = *input, .variant = std::move(*variant)});
  if (!arguments.html.empty()) add_baselines(comparison);
  return plan;
}

Status simulate_faults(const Globals& globals, const Arguments& arguments) {
  const auto given = arguments.variant.assignments();
  const bool names_a_policy =
      std::ranges::any_of(arguments.policies, [](const auto& one) { return !one.second.empty(); });
  if (!arguments.input.empty() || !given || !given->empty() || names_a_policy ||
      !arguments.schedule.empty() || !arguments.html.empty())
    return bad_input(
        {"--faults draws its own hosts, jobs and policies", "", "give it only --seed, --seeds and --json"});
  if (arguments.seeds == 0) return bad_input({"--seeds is 0", "", "give 1 or more"});
  return cli::simulate_faults(globals, arguments.seed, arguments.seeds);
}

Status simulate(const Globals& globals, const Arguments& arguments) {
  if (arguments.faults) return simulate_faults(globals, arguments);
  if (arguments.input.empty())
    return bad_input({"INPUT is required", "", "name a job log, try generate:batch, or give --faults"});
  if (arguments.seeds != 1)
    return bad_input({"--seeds goes with --faults", "", "`wattle compare --seeds` plays a log with several"});
  Outputs outputs;
  const auto schedule = outputs.open(arguments.schedule);
  if (!schedule) return bad_input(schedule.error());
  const auto html = outputs.open(arguments.html);
  if (!html) return bad_input(html.error());
  study::NamedFiles files;
  auto plan = plan_for(arguments, files);
  if (!plan) return bad_input(plan.error());
  if (auto spared = outputs.spare(files.names()); !spared) return bad_input(spared.error());
  if (auto spared = outputs.spare(plan->terms.files()); !spared) return bad_input(spared.error());

  study::Comparison& comparison = plan->comparisons.front();
  if (study::OutputFile* file = *schedule)
    comparison.policies.back().write_schedule = [file](std::string_view rows) { file->write(rows); };
  if (auto played = play(*plan, study::usable_cores(), outputs); !played) return played;
  if (study::OutputFile* file = *html) file->write(comparison_html(*plan, comparison));
  return outputs.finish(globals.json ? simulation_json(*plan) : simulation_text(*plan));
}

}  // namespace

void add_simulate(Options wattle) {
  Options command = wattle.subcommand("simulate", "Play a job log on the real scheduler, in virtual time");
  auto& arguments = command.state<Arguments>();
  command.argument("INPUT", arguments.input,
                   "A job log, scenario or job file; - for standard input; or generate:KIND", false);
  for (const auto& [key, help] : policy_flags())
    command.value("--" + key, arguments.policies[key], "POLICY", help);
  arguments.variant.declare(command);
  command.value("--seed", arguments.seed, "The same seed gives the same bytes (1)");
  arguments.price.declare(command);
  command.value("--schedule", arguments.schedule, "OUT.csv",
                "Write every start, resize, move and power change");
  command.value("--html", arguments.html, "OUT.html",
                "Write a page with the saving and charts; also runs two baselines");
  command.flag("--faults", arguments.faults,
               "In place of INPUT: crash and cut a made-up cluster, and check that nothing is lost");
  command.value("--seeds", arguments.seeds,
                "With --faults: how many to try, from --seed on (1, told step by step)");
  command.example(
      "  wattle simulate jobs.swf --hosts 40 --html savings.html\n  wattle simulate --faults --seeds 1000");
  command.on_run([&](const Globals& globals) { return simulate(globals, arguments); });
}

}  // namespace wattle::cli
