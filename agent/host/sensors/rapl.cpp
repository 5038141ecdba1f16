#include "agent/host/sensors/rapl.hpp"

#include <algorithm>
#include <cerrno>
#include <set>

#include "agent/host/counts.hpp"
#include "agent/host/kernel_file.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;
using Role = RaplZone::Role;

// A whole lap between two readings leaves no trace, so a gap in which this power could make one is not
// counted.
constexpr Watts peak_of_a_zone{1'000};
// No zone draws this, so such a step means that the counter was reset.
constexpr Watts impossible_power{5'000};
// Zones come and go with kernel modules, and with a package's last CPU.
constexpr Duration rediscovery_period = 60s;

// Since Linux 5.10 only root may read the counters, and a chmod lasts only until the next boot.
constexpr const char* access_cure =
    "run as root, or give a group read access to energy_uj with a udev rule, or set [meter] source = "
    "\"model\"";

std::string name_of_zone(const fs::path& zone) {
  return printable(read_kernel_file(zone / "name").value_or(""));
}

// The folders in `parent` that are called PREFIX:NUMBER.
std::vector<fs::path> numbered(const fs::path& parent, const std::string& prefix) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix + ":") && name.find(':', prefix.size() + 1) == std::string::npos)
      found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

// Some kernels list a zone for each of an AMD socket's dies, and each repeats the whole socket's count.
bool dies_repeat_the_socket(const fs::path& procfs) {
  const std::string cpus = read_kernel_file(procfs / "cpuinfo").value_or("");
  return cpus.find("AuthenticAMD") != std::string::npos || cpus.find("HygonGenuine") != std::string::npos;
}

void add_subzones(const fs::path& top, const std::string& package, bool counted,
                  std::vector<RaplZone>& zones) {
  auto subzones = numbered(top, top.filename());
  if (subzones.empty()) subzones = numbered(top.parent_path(), top.filename());
  for (const fs::path& subzone : subzones) {
    const std::string domain = name_of_zone(subzone);
    // DRAM is listed under a package, but is not in its count.
    zones.push_back(
        {package, domain, subzone, counted && domain == "dram" ? Role::counted : Role::within_another});
  }
}

Joules from_microjoules(std::int64_t count) { return {static_cast<double>(count) / 1e6}; }

}  // namespace

Result<std::int64_t> read_counter(const RaplZone& zone) {
  const fs::path file = zone.path / "energy_uj";
  const auto text = read_kernel_file(file);
  const int code = errno;
  if (const auto value = leading_count(text.value_or(""))) return *value;
  return fail("cannot read " + file.string(), text ? "it holds no number" : errno_text(code),
              !text && code == EACCES ? access_cure : "");
}

std::vector<RaplZone> find_rapl_zones(const fs::path& sysfs, const fs::path& procfs) {
  auto tops = numbered(sysfs / "class/powercap", "intel-rapl");
  const bool has_registers = !tops.empty();
  for (const fs::path& top : numbered(sysfs / "class/powercap", "intel-rapl-mmio")) tops.push_back(top);
  const bool one_die = dies_repeat_the_socket(procfs);

  std::vector<RaplZone> zones;
  std::set<std::string> seen;
  for (const fs::path& top : tops) {
    const std::string name = name_of_zone(top);
    // MMIO is a second view of the same packages.
    const bool twin = has_registers && top.filename().string().starts_with("intel-rapl-mmio");
    const bool first = !twin && seen.insert(one_die ? name.substr(0, name.find("-die-")) : name).second;
    Role role = Role::within_another;
    if (first && name.starts_with("package-")) role = Role::counted;
    if (first && name.starts_with("psys")) role = Role::platform;
    zones.push_back({name, "package", top, role});
    add_subzones(top, name, role == Role::counted, zones);
  }
  return zones;
}

Rapl::Rapl(fs::path sysfs, fs::path procfs) : sysfs_(std::move(sysfs)), procfs_(std::move(procfs)) {
  discover();
}

bool Rapl::has_zones() const { return !counters_.empty(); }
bool Rapl::is_readable() const { return read_counted().has_value(); }

void Rapl::discover() {
  counters_.clear();
  platform_counters_.clear();
  for (const RaplZone& zone : find_rapl_zones(sysfs_, procfs_)) {
    if (zone.role == Role::within_another) continue;
    (zone.role == Role::counted ? counters_ : platform_counters_).emplace_back(zone);
  }
}

RaplCounter::RaplCounter(RaplZone of)
    : zone(std::move(of)),
      range(leading_count(read_kernel_file(zone.path / "max_energy_range_uj").value_or("")).value_or(0)) {}

std::optional<Joules> RaplCounter::advance(std::int64_t next, Moment now) {
  const auto previous = std::exchange(value, next);
  const Moment before = std::exchange(read_at, now);
  // A counter that stands still and then jumps has earned the jump over all that time.
  const Duration unchanged_for = now.time - changed_at;
  if (next != previous) changed_at = now.time;
  if (!previous || now.slept_since(before)) return std::nullopt;

  const Duration span = now.time - before.time;
  if (span > 5s && peak_of_a_zone * span > from_microjoules(range)) return std::nullopt;
  const Joules energy = from_microjoules(next >= *previous ? next - *previous : range - *previous + next);
  if (energy < Joules{} || energy > impossible_power * std::max<Duration>(unchanged_for, 1s)) return {};
  return energy;
}

Result<std::vector<std::int64_t>> Rapl::read_counted() const {
  if (counters_.empty())
    return fail("there is no RAPL package under " + (sysfs_ / "class/powercap").string(), "",
                "load the module intel_rapl_msr, or set [meter] source = \"model\"");
  std::vector<std::int64_t> values;
  for (const RaplCounter& counter : counters_) {
    const auto value = read_counter(counter.zone);
    if (!value) return fail(value.error());
    values.push_back(*value);
  }
  return values;
}

void Rapl::read_platform(Moment now) {
  for (RaplCounter& counter : platform_counters_) {
    const auto value = read_counter(counter.zone);
    if (const auto energy = value ? counter.advance(*value, now) : std::nullopt)
      platform_[{counter.zone.package, counter.zone.domain}] += *energy;
  }
}

std::optional<Reading> Rapl::read(Moment now) {
  if (trouble_ && now.time >= look_again_) {
    if (has_zones() && counters_.front().value) ++gaps_;
    discover();
    look_again_ = now.time + rediscovery_period;
  }
  read_platform(now);
  // Part of a sum would pass for a saving, so the packages count together or not at all.
  const auto values = read_counted();
  if (!values) {
    if (!trouble_) look_again_ = now.time + rediscovery_period;
    trouble_ = values.error();
    return std::nullopt;
  }
  trouble_.reset();

  const bool first = !counters_.front().value;
  Reading reading{.span = now.time - counters_.front().read_at.time};
  std::vector<Joules> steps;
  for (std::size_t i = 0; i < counters_.size(); ++i)
    if (const auto energy = counters_[i].advance((*values)[i], now)) steps.push_back(*energy);
  if (steps.size() < counters_.size()) {
    if (!first) ++gaps_;
    return std::nullopt;
  }
  for (std::size_t i = 0; i < counters_.size(); ++i) {
    counted_[{counters_[i].zone.package, counters_[i].zone.domain}] += steps[i];
    reading.energy += steps[i];
  }
  return reading;
}

}  // namespace wattle::agent
