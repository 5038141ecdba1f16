#include "agent/daemon/host.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "agent/daemon/allow_list.hpp"
#include "agent/host/kernel_file.hpp"
#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/host_name.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

constexpr double usual_memory_reserve = 1.0 / 16;

std::string lower_case_line(const fs::path& file) {
  constexpr std::size_t longest = 64;
  const std::string text = read_kernel_file(file).value_or("");
  // The device tree ends it with a 0.
  return printable(
      lower_case(std::string_view(text).substr(0, std::min(std::strlen(text.c_str()), longest))));
}

// Many boards leave the factory with a placeholder, which a whole rack then shares.
bool is_unique(std::string_view id) {
  static constexpr std::array<std::string_view, 3> placeholders{"03000200-0400-0500-0006-000700080009",
                                                                "00020003-0004-0005-0006-000700080009",
                                                                "12345678-1234-5678-90ab-cddeefaabbcc"};
  return id.find_first_not_of("0f-:") != std::string_view::npos &&
         std::find(placeholders.begin(), placeholders.end(), id) == placeholders.end();
}

std::string host_name() {
  const std::string name = platform::own_host_name();
  return platform::is_host(name) ? name : "localhost";
}

}  // namespace

std::string_view own_architecture() {
  static const std::string name = [] {
    const Labels spellings{
        {"x86_64", "amd64"}, {"aarch64", "arm64"}, {"i686", "386"}, {"armv7l", "arm"}, {"armv6l", "arm"}};
    utsname system{};
    ::uname(&system);
    const auto found = spellings.find(system.machine);
    return found != spellings.end() ? found->second : system.machine;
  }();
  return name;
}

bool runs_architecture(std::string_view architecture) {
  if (own_architecture() == "amd64") return is_among(architecture, {"", "amd64", "x86_64", "386"});
  if (own_architecture() == "arm64") return is_among(architecture, {"", "arm64", "aarch64", "arm"});
  return architecture.empty() || architecture == own_architecture();
}

std::string hardware_id(const fs::path& sysfs) {
  for (const char* file : {"class/dmi/id/product_uuid", "firmware/devicetree/base/serial-number"})
    if (std::string id = lower_case_line(sysfs / file); is_unique(id)) return id;
  std::set<std::string> addresses;
  for (const fs::path& card : network_cards(sysfs)) {
    // A bond overwrites the addresses of its ports; type 0 is the one that the card was made with.
    std::string address = lower_case_line(card / "bonding_slave/perm_hwaddr");
    if (address.empty() && lower_case_line(card / "addr_assign_type") == "0")
      address = lower_case_line(card / "address");
    if (is_unique(address)) addresses.insert(address);
  }
  return addresses.empty() ? "unknown" : *addresses.begin();
}

Result<Host> describe_host(const platform::AgentConfig& config, const KernelRoots& roots) {
  const auto& given = config.host;
  Host host{describe_machine(config, roots)};
  const Resources offered{given.cores.value_or(host.machine_cores),
                          given.memory.value_or(host.machine_memory), given.bandwidth};
  host.kernel_boot = platform::kernel_boot_id(roots.procfs)
                         .or_else([](const Error&) { return platform::kernel_boot_id(); })
                         .value_or("");

  const Bytes reserve =
      given.reserve_memory.value_or(given.memory ? Bytes{} : host.machine_memory * usual_memory_reserve);
  host.facts = {.hardware_id = hardware_id(roots.sysfs) + host.group,
                .kernel_boot = config.confined() ? "" : host.kernel_boot,
                .address = given.address.empty() ? host_name() : given.address,
                .capacity = offered - Resources{given.reserve_cores, reserve},
                .labels = given.labels,
                .curve = host.curve,
                .can_shut_down = config.power.shutdown != platform::AgentConfig::Power::Shutdown::none,
                .can_sleep = config.power.suspend != platform::AgentConfig::Power::Shutdown::none,
                .can_hand_over = true,
                .allowed = spelled_out(config.allow),
                .architecture = std::string(own_architecture())};
  if (host.facts.capacity.cores < core_step || host.facts.capacity.memory <= Bytes{})
    return fail("the reserve leaves nothing for tasks",
                "this host has " + to_text(offered.cores) + " cores and " + rounded(offered.memory),
                "lower [host] reserve_cores or reserve_memory");
  return host;
}

}  // namespace wattle::agent
