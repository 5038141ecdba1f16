#include "cli/study/experiment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "cli/study/experiment_file.hpp"
#include "cli/study/sweep.hpp"
#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::study {
namespace {

using Entry = ExperimentFile::Entry;
using Table = ExperimentFile::Table;

struct NamedPolicy {
  std::string name;
  Assignments assignments;
};

/// Checks each entry by itself, so that one run shows every fault with its line.
class Reader {
 public:
  Reader(std::string name, NamedFiles& files) : name_(std::move(name)), files_(&files) {}

  Result<Plan> read(const ExperimentFile& file) {
    for (const Entry& entry : file.top) read_top(entry);
    for (const Entry& entry : file.set)
      if (is_single(entry) && is_sound(entry)) common_.push_back({entry.key, entry.values.front()});
    for (const Entry& entry : file.sweep)
      if (is_sound(entry))
        (is_world_key(entry.key) ? world_axes_ : policy_axes_).push_back({entry.key, entry.values});
    for (const Table& policy : file.policies) read_policy(policy);
    if (file.policies.empty()) policies_.emplace_back();
    if (inputs_.empty() && faults_.empty())
      fault({.key = "inputs", .line = 1}, {"it is missing", "", R"(add a line like inputs = ["jobs.swf"])"});
    if (!faults_.empty()) return fail(fmt::format("{}", fmt::join(faults_, "\n")));
    return expand().map_error(
        [&](const Error& error) { return Error{printable(name_) + ": " + describe(error)}; });
  }

 private:
  void fault(const Entry& entry, const Error& error) {
    constexpr std::size_t most_shown = 200;
    if (faults_.size() < most_shown)
      faults_.push_back(
          printable(fmt::format("{}:{}: {}: {}", name_, entry.line, entry.key, describe(error))));
  }

  template <class T>
  std::optional<T> checked(const Entry& entry, Result<T> value) {
    if (value) return std::move(*value);
    fault(entry, value.error());
    return std::nullopt;
  }

  bool is_single(const Entry& entry) {
    if (entry.is_list) fault(entry, {"expected one value, found a list", "", "lists belong under [sweep]"});
    return !entry.is_list;
  }

  bool has_distinct_values(const Entry& entry) {
    if (entry.values.empty()) fault(entry, {"the list is empty", "", "give at least one value"});
    std::set<std::string_view> seen;
    for (const std::string& value : entry.values)
      if (!seen.insert(value).second) fault(entry, {in_quotes(value) + " is given twice", "", "keep one"});
    return !seen.empty() && seen.size() == entry.values.size();
  }

  bool is_sound(const Entry& entry) {
    return has_distinct_values(entry) &&
           std::all_of(entry.values.begin(), entry.values.end(), [&](const auto& value) {
             return checked(entry, make_variant({{entry.key, value}}, *files_)).has_value();
           });
  }

  void read_seeds(const Entry& entry) {
    if (!entry.is_list) {
      plan_.seeds =
          seeds_from(1, checked(entry, parse_count(entry.values.front(), 1, most_seeds)).value_or(1));
    } else if (has_distinct_values(entry)) {
      plan_.seeds.clear();
      for (const std::string& seed : entry.values)
        plan_.seeds.push_back(checked(entry, parse_count(seed, 0, UINT32_MAX)).value_or(0));
    }
  }

  void read_top(const Entry& entry) {
    constexpr std::array<std::string_view, 10> keys{"version", "inputs", "seeds", "price", "currency",
                                                    "carbon",  "start",  "set",   "sweep", "policy"};
    if (entry.key == "inputs") {
      if (has_distinct_values(entry)) inputs_ = entry.values;
    } else if (entry.key == "seeds") {
      read_seeds(entry);
    } else if (entry.key == "version") {
      if (is_single(entry)) checked(entry, parse_count(entry.values.front(), 1, experiment_version));
    } else if (is_among(entry.key, Terms::keys)) {
      if (!is_single(entry)) return;
      if (const auto set = plan_.terms.set(entry.key, entry.values.front()); !set) fault(entry, set.error());
    } else {
      const std::string_view meant = nearest(entry.key.substr(0, entry.key.find('.')), keys);
      fault(entry, {"unknown key", "",
                    meant.empty() ? "a setting belongs under [set], [sweep] or [[policy]]"
                                  : fmt::format("did you mean \"{}\"?", meant)});
    }
  }

  void read_policy(const Table& table) {
    NamedPolicy policy;
    for (const Entry& entry : table) {
      if (!is_single(entry)) continue;
      if (entry.key == "name") {
        policy.name = entry.values.front();
      } else if (entry.key == "inputs" || entry.key == "seeds") {
        fault(entry, {"it does not belong to a policy", "", "move it above the first table"});
      } else if (is_sound(entry)) {
        policy.assignments.push_back({entry.key, entry.values.front()});
      }
    }
    if (policy.name.empty()) policy.name = spelled_out(policy.assignments);
    policies_.push_back(std::move(policy));
  }

  /// A policy that sets a swept key keeps its own value, so a baseline stays one row.
  Result<std::vector<NamedPolicy>> swept_policies() const {
    std::vector<NamedPolicy> swept;
    std::set<std::string> names;
    for (const NamedPolicy& policy : policies_) {
      std::vector<Axis> axes = policy_axes_;
      std::erase_if(axes, [&](const Axis& axis) { return sets(policy.assignments, axis.key); });
      const auto points = combinations(axes);
      if (!points) return fail(points.error());
      for (const Assignments& point : *points) {
        std::string name =
            policy.name + (policy.name.empty() || point.empty() ? "" : ", ") + spelled_out(point);
        if (name.empty()) name = "wattle";
        if (!names.insert(name).second)
          return fail("two policies are called " + in_quotes(name), "", "give each a name of its own");
        swept.push_back({std::move(name), point + policy.assignments});
      }
      if (swept.size() > most_runs) return fail(too_many_runs());
    }
    return swept;
  }

  static bool sets(const Assignments& assignments, std::string_view key) {
    return std::any_of(assignments.begin(), assignments.end(), [&](const Assignment& given) {
      return given.key == key ||
             (key == "power.idle_time" && given.key == "idle" && given.value.find(':') != std::string::npos);
    });
  }

  Result<Plan> expand() {
    const auto policies = swept_policies();
    if (!policies) return fail(policies.error());
    const auto points = combinations(world_axes_);
    if (!points) return fail(points.error());
    if (inputs_.size() * points->size() * policies->size() > most_runs / plan_.seeds.size())
      return fail(too_many_runs());
    for (const std::string& name : inputs_) {
      const auto input = files_->input(name);
      if (!input) return fail(input.error());
      for (const Assignments& point : *points) {
        Comparison& comparison = plan_.comparisons.emplace_back(Comparison{.point = point, .baselines = 1});
        for (const NamedPolicy& policy : *policies) {
          auto variant = make_variant(common_ + point + policy.assignments, *files_);
          if (!variant) return fail(variant.error());
          comparison.policies.push_back(
              {.name = policy.name, .input = *input, .variant = std::move(*variant)});
        }
      }
    }
    return std::move(plan_);
  }

  std::string name_;
  NamedFiles* files_;
  std::vector<std::string> faults_;
  Plan plan_{.seeds = seeds_from(1, default_seeds)};
  std::vector<std::string> inputs_;
  Assignments common_;
  std::vector<Axis> world_axes_;
  std::vector<Axis> policy_axes_;
  std::vector<NamedPolicy> policies_;
};

}  // namespace

std::optional<std::string> experiment_in(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  auto bytes = platform::read_file(path);
  std::string text = lower_case(bytes.and_then(platform::decode_text).value_or(""));
  std::erase_if(text, [](char next) { return next == ' ' || next == '\t' || next == '"'; });
  std::replace(text.begin(), text.end(), '\r', '\n');
  const auto has_line = [text = '\n' + text](std::string_view start) {
    return text.find('\n' + std::string(start)) != std::string::npos;
  };
  constexpr std::array marks{"inputs=", "input=", "[[policy]]", "[sweep]"};
  if (has_line("[[task]]") || std::none_of(marks.begin(), marks.end(), has_line)) return std::nullopt;
  return std::move(*bytes);
}

Result<Plan> read_experiment(const std::string& bytes, const std::string& name, NamedFiles& files) {
  return parse_experiment_file(bytes, name).and_then([&](const ExperimentFile& file) {
    return Reader(name, files).read(file);
  });
}

}  // namespace wattle::study
