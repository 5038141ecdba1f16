#include "platform/config/agent_config.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using platform::AgentConfig;

Result<AgentConfig> parse(std::string_view text) {
  return parse_agent_config(must(platform::TomlFile::parse(text, "agent.toml")), "/etc/wattle");
}

}  // namespace

TEST_CASE("an empty configuration allows nothing and names no way to shut down") {
  const AgentConfig config = must(parse(""));
  CHECK(config.power.shutdown == AgentConfig::Power::Shutdown::none);
  CHECK((config.allow.mounts.empty() && config.allow.devices.empty() && config.allow.ports.empty()));
  CHECK(!config.allow.users);
  CHECK(!config.confined());
}

TEST_CASE("values are read with their units, and relative paths count from the file") {
  const AgentConfig config = must(parse(R"(
    metrics = "127.0.0.1:9742"
    cluster.token_file = "token"
    host = { cores = 1.5, memory = "4GiB", cgroup_parent = "/lab/a", labels = { gpu = "none" } }
    meter = { source = "model", idle = "136W", cpu = "200W" }
    allow = { ports = ["443", "8000-8999"], users = [] })"));
  CHECK(config.metrics.value().port == 9742);
  CHECK(config.cluster.token_file == "/etc/wattle/token");
  CHECK(config.host.cores == 1.5_cores);
  CHECK(config.confined());
  CHECK(config.meter.source == EnergySource::model);
  CHECK(config.meter.curve == PowerCurve{.idle = {136}, .cpu = {200}});
  CHECK(config.allow.ports == std::vector<PortRange>{{443, 443}, {8000, 8999}});
  CHECK(config.allow.users.value().empty());
}

TEST_CASE("a meter's address may leave out its port and path") {
  const auto bmc =
      must(parse("meter = { redfish = 'HTTPS://[fd00::9]', user = 'a', password_file = 'bmc' }")).meter;
  CHECK(bmc.redfish.value().url.address == platform::Address{"fd00::9", 443});
  CHECK(bmc.redfish.value().password_file == "/etc/wattle/bmc");
  const auto plug = must(parse("meter.url = 'http://plug:8080?id=0#top'")).meter.url.value().url;
  CHECK(origin_of(plug) == "http://plug:8080");
  CHECK(plug.target == "/?id=0");
}

TEST_CASE("each fault is named") {
  const std::pair<const char*, const char*> rows[] = {
      {"host = { cores = 1, memory = '1g', cgroup_parent = '/a' }\npower.shutdown = 'logind'",
       "whole machine"},
      {"host.cgroup_parent = '/a'", "cores"},
      {"host.cgroup_parent = '/'", "names no group"},
      {"host.cgroup_parent = '/a/../b'", "names no group"},
      {"host = { cores = 2, reserve_cores = 2 }", "no cores are left"},
      {"power.shutdown = 'command'", "shutdown_command"},
      {"power.shutdown_command = ['off']", "never run"},
      {"power.veto_command = []", "no program"},
      {"power = { shutdown = 'logind', suspend = 'command' }", "suspend_command"},
      {"power = { shutdown = 'logind', suspend_command = ['zzz'] }", "never run"},
      {"host = { cores = 1, memory = '1g', cgroup_parent = '/a' }\npower.suspend = 'logind'",
       "whole machine"},
      {"power = { wake_interface = 'eno1', check_wake_arming = false }", "never be checked"},
      {"readiness.mounts = ['srv']", "absolute"},
      {"readiness.interval = '0s'", "100ms"},
      {"meter.idle = '60W'", "cpu"},
      {"meter.source = 'url'", "url"},
      {"meter.url = 'plug/status'", "http://"},
      {"meter.url = 'http://admin:secret@plug/'", "password_file"},
      {"meter.url = 'http://plug/cm?cmnd=Status 10'", "%20"},
      {"meter = { url = 'http://plug', command = ['plug'] }", "keep one"},
      {"meter = { url = 'http://plug', pointer = 'power' }", "JSON pointer"},
      {"meter = { url = 'https://plug', pin = 'ab:cd' }", "fingerprint"},
      {"meter.redfish = 'https://bmc'", "password_file"},
      {"meter = { redfish = 'http://bmc', user = 'a', password_file = 'p' }", "in the clear"},
      {"meter.system = '1'", "nothing uses it"},
      {"meter.interval = '1ms'", "100ms"},
      {"scaling.policy = 'qmax'", "qmix"},
      {"engine.socket = 'unix:///run/docker.sock'", "URL"},
      {"allow.mounts = ['data']", "absolute"},
      {"allow.ports = ['9-1']", "range of ports"}};
  for (const auto& row : rows) {
    const auto config = parse(row.first);
    REQUIRE_MESSAGE(!config, row.first);
    CHECK_MESSAGE(contains(config.error().what, row.second), config.error().what);
    CHECK(!contains(config.error().what, "secret"));
    CHECK(config.error().what.starts_with("agent.toml:"));
  }
}

}  // namespace wattle::test
