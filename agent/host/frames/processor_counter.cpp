#include "agent/host/frames/processor_counter.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/host/kernel_file.hpp"

namespace wattle::agent {

ProcessorCounter::ProcessorCounter(std::uint32_t type, std::uint64_t event) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = type;
  wanted.config = event;
  wanted.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  for (long cpu = 0; cpu < ::sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    platform::Fd counter(
        static_cast<int>(::syscall(SYS_perf_event_open, &wanted, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    if (counter) cpus_.push_back(parked(std::move(counter)));
  }
  // A part of the CPUs would pass for an idle host.
  if (std::ssize(cpus_) < ::sysconf(_SC_NPROCESSORS_ONLN)) cpus_.clear();
}

std::optional<double> ProcessorCounter::read() const {
  if (cpus_.empty()) return std::nullopt;
  double sum = 0;
  for (const platform::Fd& cpu : cpus_) {
    struct {
      std::uint64_t count, enabled, running;
    } reading{};
    if (::read(cpu.get(), &reading, sizeof reading) != sizeof reading) return std::nullopt;
    if (reading.running > 0)
      sum += static_cast<double>(reading.count) * static_cast<double>(reading.enabled) /
             static_cast<double>(reading.running);
  }
  return sum;
}

}  // namespace wattle::agent
