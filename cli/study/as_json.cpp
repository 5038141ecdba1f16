#include "cli/study/as_json.hpp"

#include <nlohmann/json.hpp>

#include "cli/or_null.hpp"
#include "cli/study/findings.hpp"
#include "cli/study/measures.hpp"
#include "core/text.hpp"
#include "core/version.hpp"

namespace wattle::study {
namespace {

using cli::or_null;
using Json = nlohmann::ordered_json;

constexpr int manifest_version = 1;

std::string document(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

Json json_of(const Assignments& assignments) {
  Json object = Json::object();
  for (const auto& [key, value] : assignments)
    if (!value.empty()) object[key] = value;
  return object;
}

Json json_of(const Estimate& estimate) {
  return {{"mean", estimate.mean}, {"ci95", or_null(estimate.margin)}};
}

Json json_of(const std::optional<RateSeries>& series) {
  return series ? Json{{"source", series->source}, {"sha256", or_null(series->sha256)}} : Json();
}

void add_input(Json& json, const sim::Input& input) {
  json["input"] = input.name;
  json["input_format"] = input.format;
  json["input_sha256"] = or_null(input.sha256);
  json["skipped_rows"] = input.skipped_rows();
  Json& skipped = json["skipped"] = Json::array();
  for (const auto& [reason, rows] : input.skipped)
    skipped.push_back({{"reason", reason}, {"rows", rows.count}, {"first_line", rows.first_line}});
}

void add_setup(Json& json, const Trial& trial) {
  json["hosts"] = trial.world->hosts;
  json["settings"] = json_of(settings_of(trial.variant));
  json["choices"] = json_of(world_of(trial.variant));
  json["cluster_sha256"] = trial.variant.cluster ? Json(trial.variant.cluster->content.sha256) : Json();
  json["weights_sha256"] = trial.variant.weights->sha256;
  Json& models = json["models_sha256"] = Json::object();
  for (const auto& [model, file] : trial.variant.model_files) models[model] = sha256_of(file->bytes);
  json["depends_on_seed"] = trial.depends_on_seed;
}

void add_terms(Json& json, const Plan& plan) {
  json["energy_source"] = "model";
  json["energy_scope"] = "host";
  const Terms& terms = plan.terms;
  json["price_per_kwh"] = or_null(terms.flat_price());
  json["currency"] = or_null(terms.currency_sign());
  json["carbon_grams_per_kwh"] = or_null(terms.carbon().flat);
  json["price_series"] = json_of(terms.price().series);
  json["carbon_series"] = json_of(terms.carbon().series);
  json["start"] = terms.start() ? Json(to_text(*terms.start())) : Json();
}

Json json_of(std::string_view label, const std::string& name, const Saving& saving) {
  return {{label, name}, {"kwh", json_of(saving.kwh)}, {"share", json_of(saving.share)}};
}

Json json_of(const Plan& plan, const Comparison& comparison) {
  const Findings findings = find(plan, comparison);
  Json json;
  add_input(json, comparison.input());
  json["sweep"] = json_of(comparison.point);
  json["seeds"] = plan.seeds;
  json["depends_on_seed"] = findings.depends_on_seed;
  json["span_seconds"] = json_of(findings.span_seconds);
  add_terms(json, plan);

  Json policies = Json::array();
  for (const Standing& standing : findings.standings) {
    const Trial& trial = comparison.policies[policies.size()];
    Json policy{
        {"name", trial.name}, {"energy_kwh", json_of(standing.energy_kwh)}, {"cost", json_of(standing.cost)}};
    policy["co2e_grams"] = standing.co2e_grams ? json_of(*standing.co2e_grams) : Json();
    Json savings = Json::array();
    for (const Saving& saving : standing.savings)
      savings.push_back(json_of("against", comparison.policies[savings.size()].name, saving));
    policy["savings"] = std::move(savings);
    for (const Measure& measure : service_measures())
      policy[std::string(measure.name)] = json_of(standing.service.at(measure.name));
    add_setup(policy, trial);
    policies.push_back(std::move(policy));
  }
  json["policies"] = std::move(policies);

  Json split = Json::array();
  for (const Saving& part : findings.split)
    split.push_back(json_of("part", comparison.steps[split.size()].name, part));
  json["split"] = std::move(split);
  json["warnings"] = findings.warnings;
  json["assumptions"] = findings.assumptions;
  return json;
}

}  // namespace

std::string simulation_json(const Plan& plan) {
  const Comparison& comparison = plan.comparisons.front();
  const Trial& trial = comparison.policies.back();
  const Run& run = *trial.runs.front();
  Json json;
  for (const auto measures : {service_measures(), energy_measures()}) {
    for (const Measure& measure : measures) {
      const double value = measure.of(run.result);
      json[std::string(measure.name)] =
          measure.is_count ? Json(static_cast<std::uint64_t>(value)) : Json(value);
    }
  }
  if (!run.result.unmet_demand) json["unmet_demand"] = nullptr;
  json["unplaceable"] = run.result.unplaceable;
  json["refused_answers"] = run.refused_answers;
  json["cost"] = plan.terms.cost_of(run.result, run.result.span);
  json["co2e_grams"] = or_null(plan.terms.grams_of(run.result, run.result.span));
  json["kwh_without_price"] = kwh(run.result.worth.price.uncovered);
  json["kwh_without_carbon"] = kwh(run.result.worth.carbon.uncovered);
  add_terms(json, plan);
  add_input(json, comparison.input());
  json["seed"] = plan.seeds.front();
  add_setup(json, trial);
  json["warnings"] = warnings_of(plan, run);
  json["assumptions"] = assumptions_of(plan, comparison);
  return document(json);
}

std::string comparison_json(const Plan& plan) { return document(json_of(plan, plan.comparisons.front())); }

std::string experiment_json(const Plan& plan) {
  Json comparisons = Json::array();
  for (const Comparison& comparison : plan.comparisons) comparisons.push_back(json_of(plan, comparison));
  return document({{"comparisons", std::move(comparisons)}});
}

std::string manifest_json(const Plan& plan, const std::optional<ExperimentSource>& experiment) {
  Json manifest{{"format", "wattle-manifest"},
                {"format_version", manifest_version},
                {"wattle_version", version()},
                {"experiment", experiment ? Json(experiment->name) : Json()},
                {"experiment_sha256", experiment ? Json(experiment->sha256) : Json()},
                {"seeds", plan.seeds}};
  add_terms(manifest, plan);
  Json comparisons = Json::array();
  for (const Comparison& comparison : plan.comparisons) {
    Json json;
    add_input(json, comparison.input());
    json["sweep"] = json_of(comparison.point);
    json["assumptions"] = assumptions_of(plan, comparison);
    for (const Trial& trial : comparison.policies) {
      Json policy{{"name", trial.name}};
      add_setup(policy, trial);
      json["policies"].push_back(std::move(policy));
    }
    comparisons.push_back(std::move(json));
  }
  manifest["comparisons"] = std::move(comparisons);
  return document(manifest);
}

}  // namespace wattle::study
