#include "agent/host/cpu_times.hpp"

#include <unistd.h>

#include <sstream>

#include "agent/host/counts.hpp"
#include "agent/host/kernel_file.hpp"

namespace wattle::agent {

std::optional<CpuTimes> cpu_times_in(const std::string& text) {
  if (!text.starts_with("cpu")) return std::nullopt;
  std::istringstream line(text);
  std::string label;
  struct {
    double user, nice, system, idle, iowait, irq, softirq;
  } ticks{};
  line >> label >> ticks.user >> ticks.nice >> ticks.system >> ticks.idle >> ticks.iowait >> ticks.irq >>
      ticks.softirq;
  if (!line) return std::nullopt;
  const auto ticks_per_second = static_cast<double>(::sysconf(_SC_CLK_TCK));
  const double in_kernel = ticks.system + ticks.irq + ticks.softirq;
  return CpuTimes{.of_all_cpus = label == "cpu",
                  .busy = (ticks.user + ticks.nice + in_kernel) / ticks_per_second,
                  .in_kernel = in_kernel / ticks_per_second,
                  .iowait = ticks.iowait / ticks_per_second};
}

std::optional<Duration> stalled_time_in(std::string_view pressure) {
  constexpr std::string_view key = "total=";
  const std::size_t at = pressure.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const auto microseconds = leading_count(pressure.substr(at + key.size()));
  return microseconds ? std::optional(Duration{*microseconds}) : std::nullopt;
}

}  // namespace wattle::agent
