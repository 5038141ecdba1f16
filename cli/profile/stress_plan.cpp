#include "cli/profile/stress_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace wattle::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::array<std::string_view, 4> kinds{"cpu", "memrate", "vm", "iomix"};
constexpr double most_io_workers = 4;

std::string count(double number) { return fmt::format("{:.0f}", std::max(std::ceil(number), 1.0)); }
std::string size(Bytes bytes) { return count(std::floor(bytes / 1_MiB)) + "M"; }

/// `level` is the share of the machine, above 0.
Words stressor(std::string_view kind, double level, std::uint32_t step, const StressRoom& room) {
  const double cores = core_count(room.cores);
  const double workers = std::ceil(level * cores);
  // Some cores fully and all cores partly draw different power, so the two take turns.
  if (kind == "cpu" && step % 2 == 1) return {"--cpu", count(workers)};
  if (kind == "cpu") return {"--cpu", count(cores), "--cpu-load", count(100 * level)};
  // Some versions give each worker that size, and others divide it. Either way it fits.
  const Bytes each = room.memory * (1 / workers);
  if (kind == "memrate")
    return {"--memrate", count(workers), "--memrate-bytes", size(std::min(each, 256_MiB))};
  if (kind == "vm") return {"--vm", count(workers), "--vm-bytes", size(each * level)};
  return {"--iomix", count(level * most_io_workers), "--iomix-bytes", "128M"};
}

}  // namespace

std::vector<StressRun> stress_plan(std::uint32_t runs, Duration each, const StressRoom& room) {
  const double steps = std::ceil(static_cast<double>(runs) / kinds.size());
  std::vector<StressRun> plan;
  for (std::uint32_t run = 0; run < runs; ++run) {
    const std::string_view kind = kinds[run % kinds.size()];
    const std::uint32_t step = run / kinds.size();
    // It ends by itself, even if this process is killed.
    Words argv{"stress-ng", "--quiet",   "--temp-path",
               room.folder, "--timeout", count(to_seconds(each)) + "s"};
    for (std::string& word : stressor(kind, (step + 1) / steps, step, room)) argv.push_back(std::move(word));
    plan.push_back({fmt::format("{}-{}", kind, step + 1), std::move(argv)});
  }
  return plan;
}

}  // namespace wattle::cli
