// The tables of machines that come with Alibaba's trace of 2018 and with Google's of 2011. They give no
// watts.

#include <fmt/core.h>

#include <array>

#include "core/text.hpp"
#include "sim/inputs/fleets.hpp"
#include "sim/inputs/formats/formats.hpp"
#include "sim/inputs/scenario.hpp"

namespace wattle::sim {
namespace {

enum Column { machine, time, cpu, memory, mark, platform };
constexpr auto alibaba_columns =
    std::to_array<std::string_view>({"machineid", "timestamp", "cpunum", "memsize", "status"});
constexpr auto alibaba_orders =
    std::to_array<std::string_view>({"machineid timestamp - - cpunum memsize status"});
constexpr auto google_columns = std::to_array<std::string_view>(
    {"machineid", "time timestamp", "cpus capacitycpu", "memory capacitymemory", "eventtype", "platformid"});
constexpr auto google_orders =
    std::to_array<std::string_view>({"time machineid eventtype platformid cpus memory"});

bool is_header(const Row& row) {
  return row.has(machine) && row.has(time) && row.has(cpu) && row.has(memory) && row.has(mark);
}

bool is_alibaba_row(const Row& row) {
  return row.filled() == row.width() && lower_case(row.text(machine)).starts_with("m_") &&
         row.is_number(time) && row.is_number(cpu);
}

bool is_google_row(const Row& row) {
  constexpr std::size_t platform_hash = 44;
  return row.filled() <= row.width() && row.is_number(time) && row.is_number(machine) &&
         row.is_number(mark) &&
         (row.has_header() ||
          (row.text(platform).size() == platform_hash && row.text(platform).ends_with('=')));
}

/// The usual host, with its watts in proportion to its cores.
HostType host_of(Cores cores, Bytes memory_size) {
  HostType type = usual_host();
  const double factor = cores / type.capacity.cores;
  PowerCurve& curve = type.power.curve;
  for (Watts* term : {&curve.idle, &curve.cpu, &curve.cpu_squared, &curve.memory, &curve.network})
    *term = *term * factor;
  set_usual_transitions(type);
  type.off = usual_standby_of(type);
  type.name = fmt::format("{}c-{}", to_text(cores), rounded(memory_size));
  type.capacity.cores = cores;
  type.capacity.memory = memory_size;
  return type;
}

/// `cores_each` is what 1 stands for in its column, and `whole_memory` what the largest machine has in its.
Result<> read_machines(Table& table, Log& log, Cores cores_each, double whole_memory) {
  using Size = std::pair<Cores, Bytes>;
  std::map<std::string, Size> machines;
  auto done = table.each_row(log, [&](Row& row) -> Table::Verdict {
    const Size size{
        cores_each * row.number(cpu, 0, 10'000).value_or(0),
        published_host().capacity.memory * (row.number(memory, 0, whole_memory).value_or(0) / whole_memory)};
    if (size.first == Cores{} || size.second == Bytes{}) return "it has no capacity";
    Size& largest = machines[std::string(row.text(machine))];
    largest = std::max(largest, size);
    return Table::used;
  });
  if (!done) return done;
  if (machines.empty() || machines.size() > most_hosts)
    return refuse(fmt::format("it has {} machines with a capacity", machines.size()),
                  fmt::format("give 1 to {}", most_hosts));
  Fleet& fleet = log.fleet.emplace();
  std::map<Size, std::uint32_t> types;
  for (const auto& [name, size] : machines) {
    const auto [type, is_new] = types.emplace(size, fleet.types.size());
    if (is_new) fleet.types.push_back(host_of(size.first, size.second));
    fleet.hosts.push_back({.type = type->second});
  }
  log.assume(
      "Each machine that the table ever lists is a host. It gives no watts, so they are the published "
      "host's, in proportion to the cores; and that host stands for the largest machine where sizes are "
      "shares.");
  return {};
}

}  // namespace

const TableFormat alibaba_machines_format{
    .name = "Alibaba 2018 machine_meta",
    .columns = alibaba_columns,
    .is_header = is_header,
    .orders = alibaba_orders,
    .is_row = is_alibaba_row,
    .read = [](Table& table, Log& log) { return read_machines(table, log, one_core, 100); }};

const TableFormat google_machines_format{.name = "Google 2011 machine_events",
                                         .columns = google_columns,
                                         .is_header = is_header,
                                         .orders = google_orders,
                                         .is_row = is_google_row,
                                         .read = [](Table& table, Log& log) {
                                           return read_machines(table, log, published_host().capacity.cores,
                                                                1);
                                         }};

}  // namespace wattle::sim
