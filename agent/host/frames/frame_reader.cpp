#include "agent/host/frames/frame_reader.hpp"

#include <linux/perf_event.h>

#include <set>
#include <sstream>

#include "agent/host/cpu_times.hpp"
#include "agent/host/kernel_file.hpp"
#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

/// Those of a folder whose names begin and end so.
std::set<fs::path> entries(const fs::path& folder, std::string_view start = {}, std::string_view end = {}) {
  std::set<fs::path> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(start) && name.ends_with(end)) found.insert(entry.path());
  }
  return found;
}

void add(std::vector<fs::path>& files, const std::set<fs::path>& more) {
  files.insert(files.end(), more.begin(), more.end());
}

struct Sum {
  double total = 0;
  double count = 0;

  [[nodiscard]] std::optional<double> times(double factor) const {
    return count > 0 ? std::optional(total * factor) : std::nullopt;
  }
  [[nodiscard]] std::optional<float> mean(double factor) const {
    return count > 0 ? std::optional(static_cast<float>(std::max(total, 0.0) * factor / count))
                     : std::nullopt;
  }
};

Sum sum_of(const std::vector<fs::path>& files) {
  Sum sum;
  for (const fs::path& file : files) {
    if (const auto value = leading_number(read_kernel_file(file).value_or("")))
      sum = {sum.total + static_cast<double>(*value), sum.count + 1};
  }
  return sum;
}

std::optional<double> disk_bytes(const std::vector<fs::path>& disks) {
  Sum sectors;
  for (const fs::path& disk : disks) {
    std::istringstream line(read_kernel_file(disk).value_or(""));
    std::array<double, 7> fields{};
    for (double& field : fields) line >> field;
    if (line) sectors = {sectors.total + fields[2] + fields[6], sectors.count + 1};
  }
  return sectors.times(512);
}

std::optional<double> stalled_seconds(const fs::path& file) {
  const auto stalled = stalled_time_in(read_kernel_file(file).value_or(""));
  return stalled ? std::optional(to_seconds(*stalled)) : std::nullopt;
}

}  // namespace

FrameReader::FrameReader(Machine machine)
    : machine_(std::move(machine)),
      cycles_(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES),
      instructions_(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS),
      cache_misses_(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES) {
  find_sensors();
  last_ = totals();
}

void FrameReader::find_sensors() {
  const fs::path& sysfs = machine_.roots.sysfs;
  std::error_code ignored;
  // Loop, RAID and mapper devices have no `device`, and would count the same bytes again.
  for (const fs::path& disk : entries(sysfs / "block"))
    if (fs::exists(disk / "device", ignored)) disks_.push_back(disk / "stat");
  for (const fs::path& card : network_cards(sysfs))
    add(network_bytes_, entries(card / "statistics", "", "x_bytes"));
  for (const fs::path& card : entries(sysfs / "class/infiniband"))
    for (const fs::path& port : entries(card / "ports"))
      add(card_words_, entries(port / "counters", "port_", "_data"));
  for (const fs::path& card : entries(sysfs / "class/drm", "card"))
    add(gpu_loads_, entries(card / "device", "gpu_busy_percent"));
  for (const fs::path& chip : entries(sysfs / "class/hwmon")) {
    add(fans_, entries(chip, "fan", "_input"));
    const std::string name = read_kernel_file(chip / "name").value_or("");
    if (is_among(name, {"coretemp", "k10temp", "zenpower", "cpu_thermal"}))
      add(cpu_heats_, entries(chip, "temp1_input"));
    if (is_among(name, {"amdgpu", "nouveau", "i915", "xe"})) add(gpu_heats_, entries(chip, "temp1_input"));
  }
}

void FrameReader::add_scheduler(Totals& totals) const {
  const double cores = core_count(machine_.machine_cores);
  std::istringstream lines(platform::read_file(machine_.roots.procfs / "stat").value_or(""));
  for (std::string text; std::getline(lines, text);) {
    if (const auto switches = keyed_number(text, "ctxt"))
      totals[Metric::switches] = static_cast<double>(*switches);
    const auto times = cpu_times_in(text);
    if (!times) continue;
    if (times->of_all_cpus) {
      totals[Metric::cpu_busy] = times->busy / cores;
      totals[Metric::cpu_system] = times->in_kernel / cores;
      totals[Metric::cpu_iowait] = times->iowait / cores;
    } else {
      totals.busy_seconds.push_back(times->busy);
    }
  }
}

FrameReader::Totals FrameReader::totals() const {
  Totals totals;
  add_scheduler(totals);
  totals[Metric::disk_bytes] = disk_bytes(disks_);
  totals[Metric::network_bytes] = sum_of(network_bytes_).times(1);
  totals[Metric::card_bytes] = sum_of(card_words_).times(4);
  totals[Metric::cycles] = cycles_.read();
  totals[Metric::instructions] = instructions_.read();
  totals[Metric::cache_misses] = cache_misses_.read();
  const fs::path pressure = machine_.roots.procfs / "pressure";
  totals[Metric::cpu_pressure] = stalled_seconds(pressure / "cpu");
  totals[Metric::memory_pressure] = stalled_seconds(pressure / "memory");
  totals[Metric::io_pressure] = stalled_seconds(pressure / "io");
  return totals;
}

Frame FrameReader::read(Duration span) {
  const Totals before = std::exchange(last_, totals());
  const double seconds = std::max(to_seconds(span), 1e-3);
  Frame frame{.cores = machine_.machine_cores};
  for (std::size_t metric = 0; metric < metric_names.size(); ++metric) {
    if (before.of[metric] && last_.of[metric])
      frame.metrics[metric] =
          static_cast<float>(std::max(*last_.of[metric] - *before.of[metric], 0.0) / seconds);
  }
  if (const std::size_t cpus = last_.busy_seconds.size(); cpus > 0 && cpus == before.busy_seconds.size()) {
    float active = 0;
    for (std::size_t cpu = 0; cpu < cpus; ++cpu)
      if (last_.busy_seconds[cpu] - before.busy_seconds[cpu] >= seconds / 10) ++active;
    frame[Metric::active_cores] = active / static_cast<float>(cpus);
  }
  if (const auto used = machine_memory_in_use(machine_.roots.procfs))
    frame[Metric::memory_used] = static_cast<float>(*used / machine_.machine_memory);
  frame[Metric::gpu_busy] = sum_of(gpu_loads_).mean(0.01);
  frame[Metric::fan_rpm] = sum_of(fans_).mean(1);
  frame[Metric::cpu_celsius] = sum_of(cpu_heats_).mean(0.001);
  frame[Metric::gpu_celsius] = sum_of(gpu_heats_).mean(0.001);
  return frame;
}

}  // namespace wattle::agent
