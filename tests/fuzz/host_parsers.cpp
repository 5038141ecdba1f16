// What engines, meters, BMCs and checkpoints hand to an agent.

#include <fmt/core.h>

#include <numeric>

#include "agent/daemon/engine/group_names.hpp"
#include "agent/daemon/moves/cgroup_image.hpp"
#include "agent/daemon/moves/offers.hpp"
#include "agent/daemon/moves/tar.hpp"
#include "agent/host/cgroups/quota.hpp"
#include "agent/host/engine/engine_json.hpp"
#include "agent/host/engine/registry_auth.hpp"
#include "agent/host/sensors/ipmi/sdr.hpp"
#include "agent/host/sensors/power_text.hpp"
#include "tests/fuzz/parsers.hpp"

namespace wattle::fuzz {
namespace {

using namespace agent;

bool engine(std::string_view text) {
  using namespace engine_json;
  const MemoryFile file(text);
  std::ignore = error_message(text);
  return any_took(version_prefix(text), listing(text), details(text), image(text), image_names(text),
                  created_id(text), exec_exit_code(text), podman_info(text), checkpoint_state(text),
                  pull_failure(text), changed_container(text), changes_images(text), parse_description(text),
                  parse_quota(text), registry_auth(file.path(), "a.example/b"));
}

bool meter(std::string_view text) {
  return any_took(read_power_text(std::string(text), {}),
                  read_power_text(std::string(text), {.pointer = "/a/0"}));
}

// Each reply is a length, a completion code and its data.
bool bmc(std::string_view bytes) {
  const ipmi::Transport transport = [&](const ipmi::Request&) -> Result<ipmi::Reply> {
    if (bytes.size() < 2) return fail("no more");
    const std::string_view data = bytes.substr(2, static_cast<std::uint8_t>(bytes[0]));
    ipmi::Reply reply{static_cast<std::uint8_t>(bytes[1]), {data.begin(), data.end()}};
    bytes.remove_prefix(2 + data.size());
    // The caller would sleep.
    if (reply.is_transient()) return fail("busy");
    return reply;
  };
  const auto sensors = ipmi::list_power_sensors(transport, {});
  return any_took(sensors, ipmi::read_sensor(transport, sensors && !sensors->empty() ? sensors->front()
                                                                                     : ipmi::PowerSensor{}));
}

bool archive(std::string_view bytes) {
  std::ignore = regrouped(bytes, "id", "/group");
  std::ignore = check_group_names(bytes, {"a", {100}});
  const MemoryFile file(bytes);
  auto tar = Tar::open(file.path());
  if (!tar) return false;
  for (const TarEntry& entry : tar->entries) std::ignore = tar->read(entry);
  while (!tar->next().empty()) continue;
  return true;
}

std::string tar_of(std::string_view name, std::string content) {
  std::string header(512, '\0');
  const auto put = [&](std::size_t at, std::string_view text) { header.replace(at, text.size(), text); };
  put(0, name);
  put(124, fmt::format("{:011o}", content.size()));
  put(148, "        0");
  put(257, "ustar");
  put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0)) + '\0');
  content.resize(std::size_t{3} * 512);
  return header + content;
}

}  // namespace

void add_host_parsers(Parsers& parsers) {
  parsers.push_back(
      {"engine",
       engine,
       {R"({"ApiVersion":"1.41","MinAPIVersion":"1.24","Id":"ab","ExitCode":0,"Running":false})",
        R"([{"Id":"ab","Names":["/a"],"State":"running","Labels":{"a":"b"},"RepoTags":["a:1"]}])",
        R"({"Id":"ab","State":{"Status":"exited","ExitCode":1,"StartedAt":"2027-01-05T08:00:00Z"},"HostConfig":{"CpuQuota":1000,"CpuPeriod":100000},"auths":{"a.example":{"auth":"YTpi"}}})",
        "50000 100000"}});
  parsers.push_back(
      {"meter",
       meter,
       {"120.5 W", R"({"a":[90]})",
        "    Instantaneous power reading:  220 Watts\n    Power reading state is: activated\n"}});
  parsers.push_back({"bmc", bmc, {std::string("\2\0\1\0\7\0\xff\xff\1\0\x51\1\0\3\0\x10\x40\0", 18)}});
  parsers.push_back({"archive", archive, {tar_of("group", "users:x:100:\n")}});
}

}  // namespace wattle::fuzz
