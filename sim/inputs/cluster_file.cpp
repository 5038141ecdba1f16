// The part of input.hpp that reads a cluster file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "platform/config/toml_reader.hpp"
#include "sim/inputs/fleets.hpp"
#include "sim/inputs/reading.hpp"
#include "sim/inputs/recognise.hpp"
#include "sim/inputs/scenario.hpp"

namespace wattle::sim {
namespace {

using platform::TomlFile;
using platform::TomlTable;
using Measurements = std::array<Watts, 11>;

/// A number is plain enough here: there is no other unit that it could be in.
Result<Watts> parse_power(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789.,"));
  if (number.find(',') != number.npos)
    return fail(fmt::format("the comma in {} could mark thousands or a fraction", in_quotes(text)), {},
                "write watts like 1560 or 58.4");
  const auto watts = parse_watts(fmt::format("{}W", text));
  return watts ? watts : parse_watts(text);
}

std::vector<std::string> words_of(std::string text, std::string_view separators) {
  std::replace_if(
      text.begin(), text.end(), [&](char c) { return separators.find(c) != separators.npos; }, ' ');
  std::vector<std::string> words;
  split_fields(text, ' ', words);
  for (std::string& word : words)
    if (word.ends_with(',')) word.pop_back();
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "W"; });
  return words;
}

/// "58.4, 98, 109, …", from idle up or from full load down.
Result<Measurements> parse_measurements(std::string_view text) {
  const std::string cure =
      "give the watts at idle and at 10, 20, … 100% load, with points for fractions and no marks for "
      "thousands";
  // Commas with no blank after them part the values only if nothing else does.
  std::vector<std::string> words = words_of(std::string(text), ";\n");
  if (words.size() != Measurements{}.size()) words = words_of(std::string(text), ",;\n");
  Measurements watts;
  if (words.size() != watts.size())
    return fail(fmt::format("it has {} values, not 11", words.size()), {}, cure);
  for (std::size_t step = 0; step < watts.size(); ++step) {
    const auto value = parse_power(words[step]);
    if (!value) return fail(value.error());
    watts.at(step) = *value;
  }
  if (watts.front() > watts.back()) std::reverse(watts.begin(), watts.end());
  if (!std::is_sorted(watts.begin(), watts.end())) return fail("its watts both rise and fall", {}, cure);
  return watts;
}

PowerModel read_power(const TomlTable& table) {
  const int ways = table.has("specpower") + table.has("curve") + (table.has("idle") | table.has("peak"));
  if (ways != 1)
    table.fault("idle", ways == 0 ? "the host's power is missing" : "the host's power is given twice",
                R"(give one of: idle = "120W" and peak = "300W"; curve; specpower)");
  if (const auto measured = table.parsed("specpower", parse_measurements))
    return PowerModel::from_measurements(*measured);
  if (table.has("curve")) {
    const TomlTable curve = table.table("curve");
    curve.require("idle", "\"136W\"");
    curve.require("cpu", "\"100W\"");
    const auto term = [&](std::string_view key) { return curve.parsed(key, parse_power).value_or(Watts{}); };
    return {.curve = {term("idle"), term("cpu"), term("cpu_squared"), term("memory"), term("network")}};
  }
  if (ways == 1 && !table.has("specpower")) {
    table.require("idle", "\"120W\"");
    table.require("peak", "\"300W\"");
  }
  const Watts idle = table.parsed("idle", parse_power).value_or(Watts{});
  const Watts peak = table.parsed("peak", parse_power).value_or(idle);
  if (peak < idle) table.fault("peak", "it is below `idle`", "give the draw at full load");
  return {.curve = {.idle = idle, .cpu = peak - idle}};
}

void read_transition(const TomlTable& table, const std::string& name, Transition& transition) {
  transition.time = table.duration(name + "_time").value_or(transition.time);
  transition.power = table.parsed(name + "_power", parse_power).value_or(transition.power);
  if (transition.time > 24h) table.fault(name + "_time", "it is over a day", "write it like \"3m\"");
}

void read_gpus(const TomlTable& table, HostType& type) {
  type.capacity.gpus = static_cast<std::int32_t>(table.integer("gpus", 0, most_gpus).value_or(0));
  type.gpus_in_outside_use =
      static_cast<std::int32_t>(table.integer("gpus_in_outside_use", 0, type.capacity.gpus).value_or(0));
  type.power.busy_gpu = table.parsed("gpu_power", parse_power).value_or(Watts{});
  if (type.capacity.gpus > 0) table.require("gpu_power", "\"250W\"");
}

HostType read_type(const TomlTable& table, std::size_t place) {
  table.require("cores", "64");
  table.require("memory", "\"256GiB\"");
  HostType type{.name = table.text("name").value_or(fmt::format("type-{}", place + 1)),
                .capacity = {table.cores("cores").value_or(one_core), table.bytes("memory").value_or(1_GiB),
                             table.bit_rate("bandwidth").value_or(usual_bandwidth)},
                .power = read_power(table)};
  if (type.name.empty() || shortened(type.name, 100) != type.name)
    table.fault("name", in_quotes(type.name) + " cannot name a type", "use one short line");
  if (type.capacity.cores < core_step) table.fault("cores", "a host needs some", "write it like 64");
  if (type.capacity.memory < 1_MiB) table.fault("memory", "a host needs some", "write it like \"256GiB\"");
  if (type.capacity.bandwidth == BitsPerSecond{})
    table.fault("bandwidth", "a host needs some", "write it like \"10Gbit/s\"");
  read_gpus(table, type);
  set_usual_transitions(type);
  const Watts idle = type.power.at(0);
  type.off = table.parsed("standby", parse_power).value_or(usual_standby_of(type));
  type.asleep = table.parsed("sleep", parse_power).value_or(type.asleep);
  if (idle > Watts{} && std::max(type.off, type.asleep) > idle)
    table.fault(type.off > idle ? "standby" : "sleep", "it is above the idle draw", "check both");
  read_transition(table, "boot", type.boot);
  read_transition(table, "shutdown", type.shutdown);
  read_transition(table, "resume", type.resume);
  read_transition(table, "suspend", type.suspend);
  return type;
}

std::string read_networks(const TomlTable& table) {
  const auto names = table.list("networks").value_or(std::vector<std::string>{});
  for (const std::string& name : names)
    if (!is_name(name))
      table.fault("networks", in_quotes(name) + " is not a name", "use letters, digits, '.', '_' and '-'");
  return fmt::format("{}", fmt::join(names, ","));
}

Result<ClusterFile> read_toml(std::string_view text, const std::string& path) {
  const auto file = TomlFile::parse(text, path);
  if (!file) return fail(file.error());
  ClusterFile cluster;
  Fleet& fleet = cluster.fleet;
  const std::vector<TomlTable> tables = file->root().tables("hosts");
  if (tables.empty())
    file->root().fault("hosts", "there are none",
                       "start each type of host with the line [[hosts]]; docs/inputs.md has an example");
  bool takes_defaults = false;
  for (const TomlTable& table : tables) {
    const FleetHost host{static_cast<std::uint32_t>(fleet.types.size()), read_networks(table)};
    fleet.types.push_back(read_type(table, host.type));
    const auto count = static_cast<std::size_t>(table.integer("count", 1, most_hosts).value_or(1));
    if (fleet.hosts.size() + count > most_hosts)
      table.fault("count", fmt::format("there are over {} hosts", most_hosts), "give fewer");
    else
      fleet.hosts.insert(fleet.hosts.end(), count, host);
    takes_defaults |= !table.has("standby") || !table.has("boot_time");
    if (const HostType& type = fleet.types.back(); !table.has("standby") && type.off < usual_standby)
      cluster.assumptions.push_back(fmt::format(
          "Hosts of type {} idle so low that they draw {:g} W when off, 75% of idle; `standby` changes that.",
          in_quotes(type.name), type.off.value));
  }
  if (takes_defaults)
    cluster.assumptions.insert(
        cluster.assumptions.begin(),
        fmt::format("Where the cluster file does not say, a host draws {}{} W when off and boots in {}; "
                    "`standby` and `boot_time` change that.",
                    cluster.assumptions.empty() ? "" : "at most ", usual_standby.value, to_text(usual_boot)));
  return file->finish().map([&] { return std::move(cluster); });
}

Result<ClusterFile> read_text(Stream& text, const std::string& path) {
  const auto machines = recognise_machines(text, path);
  if (!machines) return read_toml(text.peek(TomlFile::most_bytes.value + 1), path);
  Log log;
  return machines->read(log).map([&] {
    ClusterFile cluster{.fleet = std::move(*log.fleet)};
    for (const Assumption& each : log.assumptions) cluster.assumptions.push_back(each.sentence);
    for (const auto& [reason, rows] : log.skipped)
      cluster.assumptions.push_back(
          fmt::format("Of the table of machines, {} skipped: {}.",
                      counted(rows.count, "row") + (rows.count == 1 ? " is" : " are"), reason));
    return cluster;
  });
}

}  // namespace

Result<ClusterFile> read_cluster_file(const std::string& path) {
  Sha256 hash;
  Stream file(file_bytes(path, hash));
  Stream plain(unzipped(file));
  Stream text(as_utf8(plain));
  auto cluster = read_text(text, path);
  if (!text.state()) cluster = fail(text.state().error());
  if (!cluster) return fail(named(cluster.error(), path));
  cluster->sha256 = hash.hexadecimal();
  return cluster;
}

}  // namespace wattle::sim
