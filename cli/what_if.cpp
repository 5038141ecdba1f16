#include "cli/what_if.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/progress_bar.hpp"
#include "coordinator/logic/migration/policy.hpp"
#include "coordinator/logic/placement/policy.hpp"
#include "coordinator/logic/power/policy.hpp"
#include "core/policy_names.hpp"
#include "core/text.hpp"

namespace wattle::cli {
namespace {

/// Whether a file that exists is `source` or, as some traces are folders, lies in it.
bool is_part_of(std::filesystem::path file, const std::filesystem::path& source) {
  std::error_code absent;
  if (!std::filesystem::exists(file, absent)) return false;
  for (; file.has_relative_path(); file = file.parent_path())
    if (std::filesystem::equivalent(file, source, absent)) return true;
  return false;
}

}  // namespace

void VariantFlags::declare(Options command) {
  const auto value = [&](std::string key, const std::string& type, const std::string& help) {
    std::string flag = "--" + key;
    std::replace(flag.begin(), flag.end(), '_', '-');
    command.value(flag, values_.emplace_back(study::Assignment{std::move(key)}).value, type, help);
  };
  value("hosts", "N", "This many hosts, of the input's own kind or the published one");
  value("cluster", "FILE", "The hosts, from a cluster file");
  value("deadline_factor", "X", "A job without a deadline gets X times its run time; 0 gives it none");
  value("slack", "TIME", "Every deadline is this much later");
  value("headroom", "X", "A task can keep X times its request busy, where the input does not say");
  value("parallel", "SHARE",
        "The share of a task's work that spreads over cores, where the input does not say");
  value("estimate_error", "SIGMA", "Replace estimates by the true run times, off by a log-normal factor");
  value("missing_estimates", "SHARE", "Take the estimate from this share of tasks");
  command.flag("--movable", movable_, "Let a log's jobs move between hosts");
  value("resample", "TIME", "Play a seeded draw from the log that lasts this long");
  command.values("--set", settings_, "KEY=VALUE", "A setting or guard rail, as `wattle policy set` takes it");
  value("weights", "FILE", "Other weights for qmix");
  command.values("--model", models_, "NAME=FILE", "Another model for odts, evolved, gnn or unreal");
  command.flag("--as-published", as_published_,
               "Leave out wattle's power rails and its additions to scaling");
}

Result<study::Assignments> VariantFlags::assignments() const {
  study::Assignments given;
  for (const std::string& setting : settings_) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos)
      return fail(fmt::format("--set {} has no value", in_quotes(setting)), "",
                  "write it like --set power.min_on=5m");
    given.push_back({std::string(trimmed(setting.substr(0, equals))), setting.substr(equals + 1)});
  }
  for (const std::string& model : models_) {
    const std::size_t equals = model.find('=');
    if (equals == std::string::npos || !is_among(model.substr(0, equals), model_names))
      return fail(fmt::format("--model {} does not begin with one of {}", in_quotes(model),
                              fmt::join(model_names, ", ")),
                  "", "write it like --model evolved=ours.rule");
    given.push_back({"models." + model.substr(0, equals), model.substr(equals + 1)});
  }
  for (const study::Assignment& flag : values_)
    if (!flag.value.empty()) given.push_back(flag);
  if (movable_) given.push_back({"movable", "true"});
  if (as_published_) given.push_back({"as_published", "true"});
  return given;
}

void PriceFlags::declare(Options command) {
  command.value("--price", price, "RATE",
                fmt::format("Of a kWh (${:.2f}); or a CSV file, or a schedule like 07:00=0.30,22:00=0.12",
                            study::Terms::default_price));
  command.value("--currency", currency, "SIGN", "To print with costs");
  command.value("--carbon", carbon, "RATE", "Grams of CO2e for a kWh; or a CSV file, or a schedule");
  command.value("--start", start, "DATE", "When the simulation begins, in UTC (where the files begin)");
}

Result<> PriceFlags::apply_to(study::Plan& plan, const std::filesystem::path& folder) const {
  for (const auto& [key, text] :
       {std::pair{"price", &price}, {"currency", &currency}, {"carbon", &carbon}, {"start", &start}}) {
    if (text->empty()) continue;
    if (const auto set = plan.terms.set(key, *text, folder); !set)
      return fail(fmt::format("--{}", key), describe({set.error().what, set.error().cause, ""}),
                  set.error().cure);
  }
  return plan.terms.settle();
}

std::vector<PolicyFlag> policy_flags() {
  const study::Variant usual;
  const auto help = [](const auto& names, std::string_view more, std::string_view chosen) {
    return fmt::format("{}{} ({})", fmt::join(names, ", "), more, chosen);
  };
  return {
      {"placement", help(coordinator::placement_policy_names(), ", exec:PROGRAM", usual.settings.placement)},
      {"scaling", help(scaling_policy_names, ", exec:PROGRAM", usual.settings.scaling)},
      {"migration", help(coordinator::migration_policy_names(), "", usual.settings.migration)},
      {"idle", help(coordinator::idle_policy_names(), ", off-after:TIME", study::idle_text(usual))}};
}

Result<study::OutputFile*> Outputs::open(const std::string& name) {
  if (name.empty()) return nullptr;
  auto file = study::OutputFile::open(name);
  if (!file) return fail(file.error());
  for (const study::OutputFile& other : files_) {
    if (file->is_standard_output() ? other.is_standard_output()
                                   : !file->target().empty() && other.target() == file->target())
      return fail("two outputs would go to " + printable(name), "", "give each a file of its own");
  }
  return &files_.emplace_back(std::move(*file));
}

Result<> Outputs::spare(const std::vector<std::string>& sources) const {
  for (const study::OutputFile& file : files_) {
    for (const std::string& source : sources) {
      if (is_part_of(file.target(), source == "-" ? "/dev/stdin" : source))
        return fail("will not write " + printable(file.target().native()), "this command reads that file",
                    "choose another name for the output");
    }
  }
  return {};
}

Result<> Outputs::status() const {
  for (const study::OutputFile& file : files_)
    if (auto sound = file.status(); !sound) return sound;
  return {};
}

Status Outputs::finish(std::string_view summary) {
  const bool taken =
      std::any_of(files_.begin(), files_.end(), [](const auto& file) { return file.is_standard_output(); });
  Result<> written = status();
  for (study::OutputFile& file : files_)
    if (written) written = file.commit();
  if (!written) return failed({written.error()});
  std::FILE* stream = taken ? stderr : stdout;
  if (std::fwrite(summary.data(), 1, summary.size(), stream) != summary.size() || std::fflush(stream) != 0)
    return failed({{"cannot print the result", errno_text(errno), ""}});
  return 0;
}

Status play(study::Plan& plan, unsigned threads, const Outputs& outputs) {
  auto batch = study::Batch::survey(plan.trials(), plan.seeds);
  if (!batch) return bad_input(batch.error());
  ProgressBar bar;
  const Result<> played = batch->run(plan.terms.tariffs(), threads, [&](const study::Progress& progress) {
    bar.show(progress.share,
             progress.runs > 1 ? fmt::format("{} of {} runs", progress.runs_done, progress.runs) : "");
    return outputs.status();
  });
  if (!played) return failed({played.error()});
  return 0;
}

}  // namespace wattle::cli
