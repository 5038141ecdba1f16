#pragma once

// All that a user can choose about a run. Flags, `--set` and experiment files name it by the same keys.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/study/named_files.hpp"
#include "coordinator/logic/settings.hpp"
#include "models/library.hpp"
#include "sim/inputs/input.hpp"

namespace wattle::study {

struct Assignment {
  std::string key;
  std::string value;

  auto operator<=>(const Assignment&) const = default;
};
using Assignments = std::vector<Assignment>;

struct Variant {
  /// `placement` and `scaling` may each name a program.
  coordinator::Settings settings{.scaling = "qmix"};
  bool own_slot = false;  ///< The user chose one, which then holds against the input's.
  bool as_published = false;
  std::shared_ptr<const WeightsFile> weights;
  models::Library models;
  std::map<std::string, std::shared_ptr<const ModelFile>> model_files;  ///< Of those that are not shipped.
  std::shared_ptr<const ClusterFile> cluster;
  sim::Choices choices;  ///< Without the fleet, which is in `cluster`.
};

/// Later assignments win. `as_published` is applied first, so that what it sets can be changed.
Result<Variant> make_variant(const Assignments& assignments, NamedFiles& files);

/// Whether the key changes the work or the fleet, and not how they are run.
bool is_world_key(std::string_view key);
/// Each key of that kind. One that is left to the input has an empty value.
Assignments world_of(const Variant& variant);
/// Every other key that has a bearing on a simulation.
Assignments settings_of(const Variant& variant);

/// "off-after:30m", as `--idle` takes it.
std::string idle_text(const Variant& variant);
/// "elastic placement, qmix scaling, no migration, idle hosts off after 5m"
std::string describe_policies(const Variant& variant);
/// What to call the only policy of a comparison.
std::string plain_name(const Variant& variant);
std::string describe_rails(const Variant& variant);

/// False only if each of its policies is known to draw no random numbers.
bool may_use_seed(const Variant& variant);

Result<double> parse_number(std::string_view text, double least, double most);
Result<std::uint32_t> parse_count(std::string_view text, std::uint32_t least, std::uint32_t most);

}  // namespace wattle::study
