#include "train/gnn/frames.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "sim/inputs/table.hpp"

namespace wattle::train {
namespace {

using sim::Row;
using Frames = std::map<std::pair<std::string, std::string>, std::vector<MeteredFrame>>;

constexpr std::size_t most_frames = 1'000'000;
constexpr double most_watts = 1e5;
constexpr double highest_metric = 1e15;

enum Column : std::uint8_t { version, machine, workload, cores, least, mean, most, first_metric };
constexpr std::size_t busy = first_metric + static_cast<std::size_t>(Metric::cpu_busy);

const sim::TableFormat& frames_format() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"version",    "machine",   "workload", "cores",
                                 "leastwatts", "meanwatts", "mostwatts"};
    for (const std::string_view metric : metric_names) std::erase(all.emplace_back(metric), '_');
    return all;
  }();
  static const std::vector<std::string_view> columns(names.begin(), names.end());
  static const sim::TableFormat format{.name = "file of frames",
                                       .columns = columns,
                                       .is_header =
                                           [](const Row& row) {
                                             return row.has(workload) && row.has(cores) && row.has(mean) &&
                                                    row.has(busy);
                                           },
                                       .is_row = [](const Row& row) { return row.is_number(cores); }};
  return format;
}

bool is_share(Metric metric) {
  const std::string_view name = metric_names[static_cast<std::size_t>(metric)];
  return name.ends_with("_busy") || name.ends_with("_pressure") || metric == Metric::memory_used ||
         metric == Metric::cpu_system || metric == Metric::cpu_iowait || metric == Metric::active_cores;
}

sim::Table::Verdict read_row(Row& row, Frames& frames) {
  // A counter and the clock are not read at the same instant.
  constexpr double highest_share = 1.5;
  const auto size = row.number(cores, 0.01, core_count(most_cores));
  const auto watts = row.number(mean, 0.01, most_watts);
  if (!size || !watts || row.text(busy).empty() || row.text(workload).empty())
    return "it lacks workload, cores, mean_watts or cpu_busy";
  MeteredFrame metered{{.cores = to_cores(*size)},
                       {Watts{row.number(least, 0, most_watts).value_or(*watts)}, Watts{*watts},
                        Watts{row.number(most, 0, most_watts).value_or(*watts)}}};
  for (std::size_t metric = 0; metric < metric_names.size(); ++metric) {
    const double highest = is_share(static_cast<Metric>(metric)) ? highest_share : highest_metric;
    if (const auto value = row.number(first_metric + metric, 0, highest))
      metered.frame.metrics[metric] = static_cast<float>(*value);
  }
  if (!row.faulty())
    frames[{lower_case(row.text(machine)), lower_case(row.text(workload))}].push_back(metered);
  return sim::Table::used;
}

Result<> read_table(sim::Stream& text, const std::string& path, Frames& frames, Provenance& provenance) {
  const std::vector<std::string> head = sim::head_of(text);
  const auto layout = find_layout(head, frames_format());
  if (!layout)
    return sim::refuse("it has no header with workload, cores, mean_watts and cpu_busy",
                       "give a file that wattle profile wrote");
  sim::Log log;
  std::size_t rows = 0;
  std::size_t used = 0;
  bool is_newer = false;
  Result<> read = sim::Table(text, frames_format(), *layout, path, head).each_row(log, [&](Row& row) {
    is_newer |= row.number(version, 1, 1e9).value_or(1) > frames_version;
    if (is_newer || ++rows > most_frames) return sim::Table::used;
    const sim::Table::Verdict verdict = read_row(row, frames);
    used += verdict == sim::Table::used && !row.faulty() ? 1 : 0;
    return verdict;
  });
  if (!read) return read;
  if (is_newer)
    return sim::refuse(fmt::format("this wattle reads frames up to version {}", frames_version),
                       "upgrade wattle");
  if (rows > most_frames)
    return sim::refuse(fmt::format("it has over {} frames", most_frames), "give a part of it");
  for (const auto& [reason, skipped] : log.skipped) {
    const std::string sentence = fmt::format("{}, the first in line {}: {}",
                                             sim::counted(skipped.count, "row"), skipped.first_line, reason);
    // What is left would be the idle frames of a file in percent.
    if (skipped.count > used && skipped.first_line >= layout->first_row)
      return sim::refuse("most of it would be skipped: " + sentence,
                         "give shares from 0 to 1, and the other units of docs/gnn.md");
    provenance.assumptions.push_back(fmt::format("Of {}, skipped {}.", path, sentence));
  }
  for (std::size_t place = 0; place < layout->header.size(); ++place)
    if (!layout->header[place].empty() && std::ranges::find(layout->places, place) == layout->places.end())
      provenance.assumptions.push_back(
          fmt::format("The column {} of {} is not read.", in_quotes(layout->header[place]), path));
  return used == 0 ? sim::refuse("it holds no frames") : Result<>{};
}

}  // namespace

Result<Recordings> read_frames(const std::vector<std::string>& paths) {
  Recordings recordings;
  Frames frames;
  sim::Sha256 hash;
  for (const std::string& path : paths) {
    sim::Stream file(sim::file_bytes(path, hash));
    sim::Stream plain(sim::unzipped(file));
    sim::Stream text(sim::as_utf8(plain));
    Result<> read = read_table(text, path, frames, recordings.provenance);
    for (const sim::Stream* layer : {&text, &plain, &file})
      if (!layer->state()) read = layer->state();
    if (!read) return fail(sim::named(read.error(), path));
  }
  recordings.provenance.flags = "--frames sha256:" + hash.hexadecimal();
  for (auto& [names, own] : frames) recordings.all.push_back({names.first, names.second, std::move(own)});
  return recordings;
}

}  // namespace wattle::train
