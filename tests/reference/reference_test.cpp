// Holds docs/reference.md and the packaged configurations to the readers. The metrics are held to their
// pages in tests/monitoring, and the man pages to the reference by packaging/man/generate.py.

#include <fmt/format.h>

#include <functional>
#include <set>

#include "coordinator/logic/settings.hpp"
#include "core/text.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/config/agent_paths.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/config/job_file.hpp"
#include "platform/files.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using Keys = std::set<std::string>;  ///< Like "power.shutdown".

auto fields_of(const platform::AgentConfig& c) {
  return std::tuple(c.state_dir.value_or(platform::system_agent_state), c.metrics, c.cluster, c.host,
                    c.engine, c.scaling.policy, c.scaling.weights, c.scaling.advise, c.scaling.advise_alone,
                    c.meter, c.ebpf, c.history, c.power, c.readiness, c.migration, c.allow.mounts,
                    c.allow.devices, c.allow.ports, c.allow.users);
}

auto fields_of(const platform::CoordinatorConfig& c) {
  return std::tuple(c.state_dir, c.socket, c.listen, c.advertise, c.operator_group, c.submit_group,
                    c.any_user_group, c.store, c.caps, c.log_quota, c.metrics, c.price, c.carbon, c.models,
                    c.switches);
}

auto read_agent(const std::string& text) {
  return platform::parse_agent_config(must(platform::TomlFile::parse(text, "agent.toml")))
      .map([](const auto& config) { return fields_of(config); });
}

auto read_coordinator(const std::string& text) {
  return platform::read_coordinator_config(must(platform::TomlFile::parse(text, "coordinator.toml")))
      .map([](const auto& config) { return fields_of(config); });
}

auto read_job(const std::string& text) { return platform::parse_job(text, "job.toml"); }

struct Format {
  std::string heading;
  std::string packaged;
  std::function<std::string(const std::string&)> faults;
  std::function<bool(const std::string&, const std::string&)> same;
};

template <auto read>
Format format(std::string heading, std::string packaged) {
  return {
      std::move(heading), std::move(packaged),
      [](const std::string& text) {
        const auto value = read(text);
        return value ? "" : describe(value.error());
      },
      [](const std::string& one, const std::string& other) { return must(read(one)) == must(read(other)); }};
}

std::vector<Format> formats() {
  return {format<read_agent>("The agent's file", "packaging/config/agent.toml"),
          format<read_coordinator>("The coordinator's file", "packaging/config/coordinator.toml"),
          format<read_job>("Job files", "")};
}

std::string between(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return std::string(text.substr(0, text.find(end)));
}

/// A reader answers a key that it does not know with all that it asked for in that table.
Keys keys_of(const Format& format, const std::string& table = "") {
  const std::string prefix = table.empty() ? "" : table + '.';
  Keys keys;
  for (const std::string& header : {'[' + table + "]\n", "[[" + table + "]]\n"}) {
    const std::string listed = between(format.faults((table.empty() ? "" : header) + "zzzzzzzz = 1"),
                                       '"' + prefix + "zzzzzzzz\"; the keys here are ", "\n");
    if (listed.empty()) continue;
    for (const std::string_view name : split(listed, ','))
      keys.merge(keys_of(format, prefix + std::string(trimmed(name))));
    return keys;
  }
  return {table};
}

void check_same(const Keys& in_code, const Keys& written, const std::string& where) {
  CHECK(in_code.size() > 5);
  for (const std::string& key : in_code) CHECK_MESSAGE(written.contains(key), "add ", key, " to ", where);
  for (const std::string& key : written)
    CHECK_MESSAGE(in_code.contains(key), "remove ", key, " from ", where);
}

/// The parts of a cell like "`a`, `b`". None if it has any prose.
std::vector<std::string> literals_in(std::string_view cell) {
  std::vector<std::string> literals;
  for (std::string_view part : split(cell, ',')) {
    part = trimmed(part);
    if (!part.starts_with('`') || part.find('`', 1) != part.size() - 1) return {};
    literals.emplace_back(part.substr(1, part.size() - 2));
  }
  return literals;
}

/// Each key under that heading, with its default if that is a literal.
std::map<std::string, std::string> documented(const std::string& heading) {
  const std::string section = between(must(platform::read_file(source_dir() / "docs/reference.md")),
                                      "\n## " + heading + '\n', "\n## ");
  std::map<std::string, std::string> defaults;
  std::string prefix;
  for (const std::string_view line : split(section, '\n')) {
    if (line.starts_with("### ")) prefix = between(line.substr(line.rfind('[')), "[", "]") + '.';
    const auto cells = split(line, '|');
    if (cells.size() != 5) continue;
    const auto names = literals_in(cells[1]);
    const auto values = literals_in(cells[2]);
    for (std::size_t index = 0; index < names.size(); ++index)
      CHECK(defaults.emplace(prefix + names[index], values.empty() ? "" : values.at(index)).second);
  }
  return defaults;
}

/// A file that sets only this key and what it needs, and the same without the key.
std::pair<std::string, std::string> with_and_without(const std::string& key, const std::string& value,
                                                     const Format& format) {
  const std::string leaf = fmt::format("{} = {}\n", key.substr(key.find('.') + 1), value);
  const std::string task = "[[task]]\nimage = 'a'\n";
  const std::string strip = "[[switch]]\nname = 'a'\non = ['a']\n";
  if (key.starts_with("task.")) return {task + leaf, task};
  if (key.starts_with("switch.")) return {strip + leaf, strip};
  const std::string needed = format.heading == "Job files" ? task
                             : key == "meter.scale"        ? "meter.command = ['a']\n"
                                                           : "";
  return {fmt::format("{} = {}\n{}", key, value, needed), needed};
}

TEST_CASE("the reference has every key of each file, no other, and their true defaults") {
  for (const Format& format : formats()) {
    Keys written;
    for (const auto& row : documented(format.heading)) {
      written.insert(row.first);
      if (row.second.empty()) continue;
      const auto texts = with_and_without(row.first, row.second, format);
      CHECK_MESSAGE(format.same(texts.first, texts.second), row.second, " is not the default of ", row.first);
    }
    check_same(keys_of(format), written, "docs/reference.md");
  }
}

TEST_CASE("the reference has every policy setting, no other, and their true defaults") {
  auto defaults = documented("Policy settings");
  Keys written;
  for (const auto& row : defaults) written.insert(row.first);
  Keys in_code;
  for (const auto& key : coordinator::setting_keys()) {
    in_code.emplace(key.name);
    CHECK_MESSAGE(defaults[std::string(key.name)] == key.get({}), key.name);
  }
  check_same(in_code, written, "docs/reference.md");
}

/// Lines of a packaged file that stand together.
struct Paragraph {
  std::string comment;
  std::string settings;  ///< As they would be in use.
};

std::vector<Paragraph> paragraphs_of(const std::string& text, Keys& keys) {
  std::vector<Paragraph> paragraphs(1);
  std::string prefix;
  for (std::string_view line : split(text, '\n')) {
    if (line.empty()) {
      paragraphs.emplace_back();
    } else if (line == "#" || line.starts_with("# ") || line.starts_with("##")) {
      paragraphs.back().comment += line;
    } else {
      if (line.starts_with('#')) line.remove_prefix(1);
      paragraphs.back().settings.append(line) += '\n';
      if (line.starts_with("[["))
        prefix = between(line, "[[", "]]") + '.';
      else
        keys.insert(prefix + between(line, "", " = "));
    }
  }
  return paragraphs;
}

TEST_CASE("a packaged file has every key, each works once it is uncommented, and its defaults are true") {
  for (const Format& format : formats()) {
    if (format.packaged.empty()) continue;
    Keys written;
    for (const Paragraph& each :
         paragraphs_of(must(platform::read_file(source_dir() / format.packaged)), written)) {
      const bool shows_default = !contains(each.comment, "Default: ");
      CHECK_MESSAGE(format.same(each.settings, "") == shows_default, each.comment, "\n", each.settings);
    }
    check_same(keys_of(format), written, format.packaged);
  }
}

TEST_CASE("as packaged, the agent only watches, and all else is the default") {
  const auto packaged = [](const char* name) {
    return must(platform::read_file(source_dir() / "packaging/config" / name));
  };
  CHECK((must(read_agent(packaged("agent.toml"))) == must(read_agent("[scaling]\nadvise_alone = true"))));
  CHECK((must(read_coordinator(packaged("coordinator.toml"))) == must(read_coordinator(""))));
  CHECK(read_agent(packaged("agent.toml") + "[power]\nshutdown = 'logind'\n").has_value());
}

}  // namespace
}  // namespace wattle::test
