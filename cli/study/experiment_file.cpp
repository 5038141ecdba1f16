#include "cli/study/experiment_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "core/text.hpp"
#include "platform/config/toml_reader.hpp"
#include "platform/files.hpp"

namespace wattle::study {
namespace {

using Table = ExperimentFile::Table;

std::optional<std::string> spelled(const toml::node& node) {
  if (const auto* text = node.as_string(); text != nullptr && text->get().find('\0') == std::string::npos)
    return text->get();
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* truth = node.as_boolean()) return fmt::format("{}", truth->get());
  return std::nullopt;
}

Error fault_at(const toml::node& node, std::string_view key, std::string what, std::string cure) {
  return {fmt::format("{}: {}", node.source().begin.line, printable(key)), std::move(what), std::move(cure)};
}

/// `power.min_on = …` and `"power.min_on" = …` come to the same entry.
Result<> flatten(const std::string& key, const toml::node& node, Table& entries) {
  if (const toml::table* table = node.as_table()) {
    for (const auto& [part, inner] : *table) {
      if (auto done = flatten((key.empty() ? "" : key + '.') + std::string(part.str()), inner, entries);
          !done)
        return done;
    }
    return {};
  }
  ExperimentFile::Entry entry{.key = key, .is_list = node.is_array(), .line = node.source().begin.line};
  for (std::size_t index = 0; index < (entry.is_list ? node.as_array()->size() : 1); ++index) {
    auto value = spelled(entry.is_list ? (*node.as_array())[index] : node);
    if (!value)
      return fail(fault_at(node, key, "expected text, a number, true or false",
                           "the tables of an experiment are [set], [sweep] and [[policy]]"));
    entry.values.push_back(std::move(*value));
  }
  if (std::any_of(entries.begin(), entries.end(), [&](const auto& other) { return other.key == key; }))
    return fail(fault_at(node, key, "it is given twice", "keep only one of the two"));
  const auto place = std::upper_bound(entries.begin(), entries.end(), entry.line,
                                      [](std::size_t line, const auto& other) { return line < other.line; });
  entries.insert(place, std::move(entry));
  return {};
}

Result<> sort_in(const std::string& key, const toml::node& node, ExperimentFile& file) {
  if (key == "set" || key == "sweep") {
    if (!node.is_table())
      return fail(fault_at(node, key, "expected a table", fmt::format("start it with the line [{}]", key)));
    return flatten("", node, key == "set" ? file.set : file.sweep);
  }
  if (key != "policy") return flatten(key, node, file.top);
  if (!node.is_array_of_tables())
    return fail(fault_at(node, key, "expected a list of tables", "start each with the line [[policy]]"));
  for (const toml::node& policy : *node.as_array())
    if (auto done = flatten("", policy, file.policies.emplace_back()); !done) return done;
  return {};
}

}  // namespace

// The common reader gives the messages about syntax. It cannot list a table's keys, which are open here.
Result<ExperimentFile> parse_experiment_file(const std::string& bytes, const std::string& name) {
  if (const auto sound = platform::TomlFile::parse(bytes, name); !sound) return fail(sound.error());
  const toml::table root = toml::parse(platform::decode_text(bytes).value());
  if (const auto version = root["version"].value<std::int64_t>(); version > experiment_version)
    return fail("cannot read " + printable(name),
                fmt::format("it is an experiment of version {}, and this wattle knows {}", *version,
                            experiment_version),
                "use a newer wattle");
  ExperimentFile file;
  for (const auto& [key, node] : root) {
    if (auto done = sort_in(std::string(key.str()), node, file); !done)
      return fail(printable(name) + ':' + describe(done.error()));
  }
  return file;
}

}  // namespace wattle::study
