// The files of /proc, /sys and cgroups, as a faulty driver or a later kernel might fill them.

#include <cmath>

#include "agent/host/cgroups/cgroups.hpp"
#include "agent/host/engine/conmon.hpp"
#include "agent/host/frames/frame_reader.hpp"
#include "agent/host/sensors/hwmon.hpp"
#include "agent/host/sensors/rapl.hpp"
#include "core/text.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::fuzz {
namespace {

using namespace agent;

constexpr std::pair<std::string_view, std::string_view> sound_files[] = {
    {"proc/stat", "cpu  9 1 4 90 2 0 1 0 0 0\ncpu0 9 1 4 90 2 0 1 0 0 0\nctxt 77\n"},
    {"proc/meminfo", "MemTotal:  8000 kB\nMemAvailable:  6000 kB\n"},
    {"proc/pressure/cpu", "some avg10=0.00 avg60=0.00 avg300=0.00 total=123\n"},
    {"proc/7/stat", "7 (a b) S 6 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 500 0 0\n"},
    {"proc/7/cgroup", "0::/g/libpod-ab.scope\n3:cpu,cpuacct:/g/libpod-ab.scope\n"},
    {"proc/6/cmdline", {"conmon\0-c\0ab\0-n\0web\0", 20}},
    {"sys/class/powercap/intel-rapl:0/name", "package-0\n"},
    {"sys/class/powercap/intel-rapl:0/energy_uj", "1000000\n"},
    {"sys/class/powercap/intel-rapl:0/max_energy_range_uj", "262143328850\n"},
    {"sys/class/hwmon/hwmon0/name", "power_meter\n"},
    {"sys/class/hwmon/hwmon0/power1_average", "120000000\n"},
    {"sys/class/hwmon/hwmon0/fan1_input", "3000\n"},
    {"sys/block/a/stat", "1 0 8 1 2 0 16 1 0 3 2\n"},
    {"sys/class/net/a/statistics/rx_bytes", "100\n"},
    {"sys/class/net/b/statistics/rx_bytes", "200\n"},
    {"cgroup/g/cgroup.procs", "7\n"},
    {"cgroup/g/cpu.stat", "usage_usec 100\nnr_periods 4\nnr_throttled 1\n"},
    {"cgroup/g/container/cpu.stat", "usage_usec 90\nnr_periods 4\nnr_throttled 1\n"},
    {"cgroup/g/cpu.max", "50000 100000\n"},
    {"cgroup/g/cpu.cfs_quota_us", "50000\n"},
    {"cgroup/g/cpu.cfs_period_us", "100000\n"},
    {"cgroup/g/cpuacct.usage", "100000\n"},
    {"cgroup/g/memory.current", "8192\n"},
    {"cgroup/g/memory.stat", "inactive_file 4096\ntotal_inactive_file 4096\n"},
    {"cgroup/g/io.stat", "8:0 rbytes=10 wbytes=20\n8:16 rbytes=1 wbytes=2\n"}};

const test::TempDir& tree() {
  static const test::TempDir folder;
  return folder;
}

// A form feed ends each file's text. Only those that differ from the last call's are written.
void fill_tree(std::string_view texts) {
  static std::vector<std::optional<std::string>> written(std::size(sound_files));
  if (!written.front())
    for (const char* name : {"sys/block/a/device", "sys/class/net/a/device", "sys/class/net/b/device"})
      tree().write(name, "");
  const auto parts = split(texts, '\f');
  for (std::size_t place = 0; place < written.size(); ++place) {
    const std::string text(place < parts.size() ? parts[place] : "");
    if (std::exchange(written[place], text) != text) tree().write(sound_files[place].first, text);
  }
}

std::string sound_texts() {
  std::string texts;
  for (const auto& file : sound_files) texts.append(file.second).push_back('\f');
  return texts;
}

bool read_groups(bool v2) {
  const std::filesystem::path root = tree() / "cgroup";
  const CgroupMounts mounts{v2, root, root, root, root};
  insist(memory_in_use(mounts, "/g").value_or(Bytes{}) >= Bytes{}, "memory in use is not negative");
  std::ignore = disk_traffic(mounts, "/g");
  return any_took(CpuCounters(mounts, {"/g", "/g", "/g"}).read(), cpu_limit_of(mounts, "/g"),
                  first_process(mounts, "/g"),
                  find_container_group(read_kernel_file(tree() / "proc/7/cgroup").value_or(""), "ab", v2));
}

// Counters are read twice: sound, and then as the fuzzer has them.
bool kernel(std::string_view texts) {
  fill_tree(sound_texts());
  const KernelRoots roots{tree() / "sys", tree() / "proc"};
  FrameReader frames({.roots = roots, .machine_cores = 1_cores, .size = {1_cores, 1_GiB}});
  Rapl rapl(roots.sysfs, roots.procfs);
  std::ignore = rapl.read({Time{1s}});
  fill_tree(texts);

  std::ignore = frames.read(1s);
  std::ignore = rapl.read({Time{2s}});
  for (const auto& total : rapl.counted())
    insist(total.second.value >= 0 && std::isfinite(total.second.value), "energy never runs backwards");
  std::ignore = Rapl(roots.sysfs, roots.procfs).read({Time{3s}});
  for (const HwmonSensor& sensor : find_hwmon_sensors(roots.sysfs)) std::ignore = sensor.read();
  std::ignore = machine_traffic(roots.sysfs);
  return any_took(machine_cpu_time(roots.procfs), machine_memory_in_use(roots.procfs),
                  name_from_conmon(roots.procfs, 7, "ab"), read_groups(true), read_groups(false));
}

}  // namespace

void add_kernel_parsers(Parsers& parsers) { parsers.push_back({"kernel", kernel, {sound_texts()}}); }

}  // namespace wattle::fuzz
