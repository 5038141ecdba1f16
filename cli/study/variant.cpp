#include "cli/study/variant.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/policy_names.hpp"
#include "core/text.hpp"
#include "sim/exec/outside.hpp"

namespace wattle::study {
namespace {

constexpr std::uint32_t most_hosts = 100'000;

template <class Field, class Value>
Result<> store(Field& field, Result<Value> value) {
  if (!value) return fail(value.error());
  field = std::move(*value);
  return {};
}

Result<bool> parse_truth(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  if (word == "true" || word == "false") return word == "true";
  return fail(in_quotes(text) + " is neither true nor false");
}

template <class Number>
std::string text_of(const std::optional<Number>& number) {
  return number ? fmt::format("{}", *number) : "";
}

struct WorldKey {
  std::string_view name;
  std::string (*get)(const Variant&);  ///< Empty if it is not set.
  Result<> (*set)(Variant&, std::string_view, NamedFiles&);
};

template <std::optional<double> sim::Choices::*field, int least, int most>
constexpr WorldKey number_key(std::string_view name) {
  return {name, [](const Variant& variant) { return text_of(variant.choices.*field); },
          [](Variant& variant, std::string_view text, NamedFiles&) {
            return store(variant.choices.*field, parse_number(text, least, most));
          }};
}

constexpr std::array world_keys{
    WorldKey{"hosts", [](const Variant& variant) { return text_of(variant.choices.hosts); },
             [](Variant& variant, std::string_view text, NamedFiles&) {
               return store(variant.choices.hosts, parse_count(text, 1, most_hosts));
             }},
    WorldKey{"cluster", [](const Variant& variant) { return variant.cluster ? variant.cluster->name : ""; },
             [](Variant& variant, std::string_view text, NamedFiles& files) {
               return store(variant.cluster, files.cluster(std::string(text)));
             }},
    number_key<&sim::Choices::deadline_factor, 0, 1000>("deadline_factor"),
    WorldKey{"slack",
             [](const Variant& variant) {
               return variant.choices.slack > Duration::zero() ? to_text(variant.choices.slack) : "";
             },
             [](Variant& variant, std::string_view text, NamedFiles&) {
               return store(variant.choices.slack, parse_duration(text));
             }},
    number_key<&sim::Choices::headroom, 1, 1000>("headroom"),
    number_key<&sim::Choices::parallel, 0, 1>("parallel"),
    number_key<&sim::Choices::estimate_error, 0, 3>("estimate_error"),
    WorldKey{"missing_estimates",
             [](const Variant& variant) {
               const double share = variant.choices.missing_estimates;
               return share > 0 ? fmt::format("{}", share) : "";
             },
             [](Variant& variant, std::string_view text, NamedFiles&) {
               return store(variant.choices.missing_estimates, parse_number(text, 0, 1));
             }},
    WorldKey{"movable",
             [](const Variant& variant) { return std::string(variant.choices.movable ? "true" : ""); },
             [](Variant& variant, std::string_view text, NamedFiles&) {
               return store(variant.choices.movable, parse_truth(text));
             }},
    number_key<&sim::Choices::move_cost, 0, 10>("move_cost"),
    WorldKey{"resample",
             [](const Variant& variant) {
               return variant.choices.resample ? to_text(*variant.choices.resample) : "";
             },
             [](Variant& variant, std::string_view text, NamedFiles&) {
               return store(variant.choices.resample, parse_duration(text));
             }},
    WorldKey{"resample_jobs", [](const Variant& variant) { return text_of(variant.choices.resample_jobs); },
             [](Variant& variant, std::string_view text, NamedFiles&) {
               return store(variant.choices.resample_jobs, parse_count(text, 1, 10'000'000));
             }},
};

constexpr std::array<std::string_view, model_names.size()> model_keys{"models.odts", "models.evolved",
                                                                      "models.gnn", "models.unreal"};

std::string_view model_of(std::string_view key) { return key.substr(key.find('.') + 1); }

/// They are about faults and real switches, of which a simulation has none.
constexpr std::array<std::string_view, 7> keys_without_bearing{"mode",
                                                               "migration.timeout",
                                                               "hosts.max_failures",
                                                               "hosts.heartbeat",
                                                               "hosts.silent_after",
                                                               "hosts.lost_after",
                                                               "power.wol_settle"};

void lift_additions(coordinator::Settings& settings) {
  settings.placement = settings.migration = "elastic";
  settings.idle = "off-after";
  settings.learns = false;
  settings.last_resort_percent = 0;
  settings.hurries = false;
  settings.overload_percent = 80;
  settings.min_on = settings.min_off = Duration::zero();
  settings.max_cycles_per_day = settings.max_moves_per_day = 10'000;  // More than fit into a day.
  settings.max_booting = most_hosts;
}

Error unknown_key(std::string_view key) {
  std::vector<std::string_view> known{"as_published", "weights"};
  known.insert(known.end(), model_keys.begin(), model_keys.end());
  for (const WorldKey& each : world_keys) known.push_back(each.name);
  for (const coordinator::SettingKey& each : coordinator::setting_keys())
    if (!is_among(each.name, keys_without_bearing)) known.push_back(each.name);
  const std::string_view meant = nearest(key, known);
  return {"there is no setting " + in_quotes(key), "",
          meant.empty() ? fmt::format("choose one of {}", fmt::join(known, ", "))
                        : fmt::format("did you mean {}?", meant)};
}

Result<> set_setting(Variant& variant, std::string_view key, std::string_view text) {
  coordinator::Settings& settings = variant.settings;
  if ((key == "placement" || key == "scaling") && sim::is_program(text)) {
    (key == "placement" ? settings.placement : settings.scaling) = text;
    return sim::check_program(text);
  }
  if (constexpr std::string_view timed = "off-after:"; key == "idle" && text.starts_with(timed)) {
    settings.idle = "off-after";
    return set_setting(variant, "power.idle_time", text.substr(timed.size()));
  }
  const auto keys = coordinator::setting_keys();
  if (std::none_of(keys.begin(), keys.end(), [&](const auto& each) { return each.name == key; }))
    return fail(unknown_key(key));
  if (auto set = coordinator::apply_setting(settings, key, trimmed(text)); !set) return fail(set.error());
  variant.own_slot |= key == "slot";
  if (settings.scaling == "per-host") settings.scaling = "qmix";
  return {};
}

Error about(std::string_view key, const Error& error) {
  return {fmt::format("cannot set {}", key), describe({error.what, error.cause, ""}), error.cure};
}

Result<> set_model(Variant& variant, std::string_view model, const std::string& name, NamedFiles& files) {
  const auto file = files.model(name);
  if (!file) return fail(file.error());
  if (const auto loaded = variant.models.load(model, (*file)->bytes); !loaded)
    return fail(fmt::format("cannot use {} for {}", printable(name), model),
                describe({loaded.error().what, loaded.error().cause, ""}), loaded.error().cure);
  variant.model_files[std::string(model)] = *file;
  return {};
}

Result<> set(Variant& variant, const Assignment& given, NamedFiles& files) {
  if (given.key == "weights") return store(variant.weights, files.weights(given.value));
  if (is_among(given.key, model_keys)) return set_model(variant, model_of(given.key), given.value, files);
  const auto* world = std::find_if(world_keys.begin(), world_keys.end(),
                                   [&](const WorldKey& each) { return each.name == given.key; });
  if (world == world_keys.end()) return set_setting(variant, given.key, given.value);
  return world->set(variant, given.value, files).map_error([&](const Error& error) {
    return given.key == "cluster" ? error : about(given.key, error);
  });
}

}  // namespace

Result<Variant> make_variant(const Assignments& assignments, NamedFiles& files) {
  Variant variant;
  for (const auto& [key, value] : assignments) {
    if (key != "as_published") continue;
    if (auto stored = store(variant.as_published, parse_truth(value)); !stored)
      return fail(about(key, stored.error()));
  }
  if (variant.as_published) lift_additions(variant.settings);
  for (const Assignment& given : assignments) {
    if (given.key == "as_published") continue;
    if (auto done = set(variant, given, files); !done) return fail(done.error());
  }
  if (variant.cluster && variant.choices.hosts)
    return fail("both hosts and cluster are given", "a cluster file says how many hosts there are",
                "keep one of the two");
  if (!variant.weights) {
    if (auto stored = store(variant.weights, files.weights(std::string(shipped_weights))); !stored)
      return fail(stored.error());
  }
  return variant;
}

bool is_world_key(std::string_view key) {
  return std::any_of(world_keys.begin(), world_keys.end(),
                     [&](const WorldKey& each) { return each.name == key; });
}

Assignments world_of(const Variant& variant) {
  Assignments world;
  world.reserve(world_keys.size());
  for (const WorldKey& key : world_keys) world.push_back({std::string(key.name), key.get(variant)});
  return world;
}

Assignments settings_of(const Variant& variant) {
  Assignments settings;
  for (const coordinator::SettingKey& key : coordinator::setting_keys())
    if (!is_among(key.name, keys_without_bearing))
      settings.push_back({std::string(key.name), key.get(variant.settings)});
  settings.push_back({"as_published", variant.as_published ? "true" : "false"});
  settings.push_back({"weights", variant.weights->name});
  for (const std::string_view key : model_keys) {
    const auto own = variant.model_files.find(std::string(model_of(key)));
    settings.push_back({std::string(key), own == variant.model_files.end() ? "" : own->second->name});
  }
  return settings;
}

std::string idle_text(const Variant& variant) {
  const coordinator::Settings& settings = variant.settings;
  return settings.idle == "off-after" ? "off-after:" + to_text(settings.idle_time) : settings.idle;
}

std::string describe_policies(const Variant& variant) {
  const coordinator::Settings& settings = variant.settings;
  const auto or_no = [](const std::string& name) { return name == "none" ? "no" : name; };
  std::string idle = settings.idle;
  if (settings.idle == "off") idle = "off at once";
  if (settings.idle == "break-even") idle = "off at break-even";
  if (settings.idle == "stay-on") idle = "stay on";
  if (settings.idle == "off-after") idle = "off after " + to_text(settings.idle_time);
  return fmt::format("{} placement, {} scaling, {} migration, idle hosts {}", settings.placement,
                     or_no(settings.scaling), or_no(settings.migration), idle);
}

std::string plain_name(const Variant& variant) {
  const coordinator::Settings& settings = variant.settings;
  return sim::is_program(settings.placement) || sim::is_program(settings.scaling) ? "your policy" : "wattle";
}

std::string describe_rails(const Variant& variant) {
  const coordinator::Settings& settings = variant.settings;
  return fmt::format(
      "a host is at least {} on and {} off, and goes off at most {} times a day; {} boot at once; {}",
      to_text(settings.min_on), to_text(settings.min_off), settings.max_cycles_per_day,
      !settings.max_booting                 ? "a fifth of the hosts, or 8 if that is more, may"
      : *settings.max_booting >= most_hosts ? "all may"
                                            : fmt::format("at most {}", *settings.max_booting),
      variant.as_published ? "no rescue of deadlines, and scaling only once a slot, as published"
                           : "a deadline at risk gets cores first");
}

// A policy that is missing here costs only time: it is run for every seed.
bool may_use_seed(const Variant& variant) {
  using Names = std::initializer_list<std::string_view>;
  const coordinator::Settings& settings = variant.settings;
  return !is_among(settings.placement, Names{"planner", "elastic", "first-fit", "best-fit", "balance",
                                             "two-sided", "spread", "pack", "round-robin", "sub", "sum",
                                             "evolved", "gnn", "gnn-aware", "gnn-packing", "unreal"}) ||
         !is_among(settings.scaling,
                   Names{"qmix", "none", "uncapped", "water-fill", "round-robin", "threshold"}) ||
         !is_among(settings.migration, Names{"planner", "none", "elastic", "cvffc", "rial", "mad"}) ||
         !is_among(settings.idle, Names{"break-even", "off", "off-after", "sleep", "stay-on"});
}

Result<double> parse_number(std::string_view text, double least, double most) {
  const std::string_view digits = trimmed(text);
  double value = 0;
  const auto parsed = std::from_chars(digits.begin(), digits.end(), value);
  if (parsed.ec == std::errc{} && parsed.ptr == digits.end() && value >= least && value <= most) return value;
  return fail(fmt::format("{} is not a number from {} to {}", in_quotes(text), least, most), "",
              text.find(',') == std::string_view::npos ? "" : "write a point before the decimals");
}

Result<std::uint32_t> parse_count(std::string_view text, std::uint32_t least, std::uint32_t most) {
  return parse_whole_number(trimmed(text), least, most);
}

}  // namespace wattle::study
