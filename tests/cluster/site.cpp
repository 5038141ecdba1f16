#include "tests/cluster/site.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "platform/clock.hpp"
#include "platform/files.hpp"

namespace wattle::test {
namespace {

constexpr Duration patience = 3min;

platform::Exit run_program(const Words& argv, Duration deadline = patience) {
  return must(platform::run({.argv = argv, .deadline = deadline, .most_output = 32_MiB}));
}

std::string output_of(const platform::Exit& exit) {
  REQUIRE_MESSAGE(exit.succeeded(), exit.err);
  return exit.out.substr(0, exit.out.find_last_not_of('\n') + 1);
}

// The guest of scripts/test-guest has them all in one folder.
std::string located(const std::filesystem::path& file) {
  const char* payload = std::getenv("WATTLE_TEST_PAYLOAD");
  return payload != nullptr ? payload / file.filename() : file;
}

std::string lab_script() { return located(source_dir() / "scripts/lib/lab.sh"); }
std::string program(std::string_view name) { return located(build_dir() / "bin" / name); }

bool lab_passes(const char* check) {
  const auto able = run_program({lab_script(), check});
  if (!able.succeeded()) skip_aloud(able.err);
  return able.succeeded();
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::unique_ptr<Site> Site::open() {
  auto site = lab_passes("lab_check_bmc") ? open_bare() : nullptr;
  if (site) site->engine_socket_ = site->lab("lab_engine_start");
  return site;
}

std::unique_ptr<Site> Site::open_bare() {
  if (!lab_passes("lab_check")) return nullptr;
  std::unique_ptr<Site> site(new Site);
  std::filesystem::create_directory(site->shared());
  return site;
}

Site::~Site() {
  const auto done =
      platform::run({.argv = {lab_script(), "lab_teardown", folder.path()}, .deadline = patience});
  CHECK((done && done->succeeded()));
}

SiteEngine Site::start_engine(const std::string& name) const {
  return {output_of(run_program({lab_script(), "lab_engine_start", folder / (name + ".lab")}))};
}

std::string Site::lab(const std::string& function, const Words& arguments) const {
  return output_of(run_program(Words{lab_script(), function, folder.path()} + arguments));
}

void Site::start_coordinator(const std::string& address) {
  const bool first_time = listen_.empty();
  lab("lab_start",
      {"coordinator", program("wattle-coordinator"), "--config",
       folder.write("coordinator.toml", coordinator_config), "--state-dir", folder / "coordinator",
       "--socket", folder / "wattle.sock", "--listen", first_time ? address + ":0" : listen_});
  until("the coordinator answers", [&] { return wattle({"status"}).succeeded(); });
  if (!first_time) return;
  listen_ = field({"status"}, "/address");
  ok({"policy", "set", "slot", "1s"});
  ok({"policy", "set", "hosts.heartbeat", "300ms"});
}

void Site::configure_agent(const std::string& name, const std::string& more) const {
  configure_agent(name, {.socket = engine_socket_}, more);
}

void Site::configure_agent(const std::string& name, const SiteEngine& engine, const std::string& more) const {
  const std::string parent = engine.cgroup_parent.empty() ? lab("lab_cgroup", {name}) : engine.cgroup_parent;
  folder.write(name + ".toml", fmt::format(R"(
state_dir = "{0}"
[cluster]
token_file = "{0}.token"
[host]
cores = 0.5
memory = "1GiB"
cgroup_parent = '{1}'
[engine]
socket = '{2}'
network = "none"
[allow]
mounts = ['{3}']
{4})",
                                           name, parent, engine.socket, shared().string(), more));
}

Words Site::agent_command(const std::string& name) const {
  return {program("wattle-agent"), "--config", folder / (name + ".toml")};
}

void Site::invite(const std::string& name, const Words& flags) const {
  must(platform::write_private_file(folder / (name + ".token"), ok(Words{"host", "add", name} + flags)));
}

void Site::add_host(const std::string& name) const {
  configure_agent(name);
  invite(name);
  start_agent(name);
  until("the host is on", [&] { return field({"explain", name}, "/state") == "on"; });
}

platform::Exit Site::wattle(const Words& arguments, Duration deadline) const {
  return run_program(Words{program("wattle"), "--socket", folder / "wattle.sock"} + arguments, deadline);
}

std::string Site::ok(const Words& arguments) const { return output_of(wattle(arguments)); }

std::string Site::field(const Words& arguments, const std::string& pointer) const {
  const auto value =
      nlohmann::json::parse(ok(Words{"--json"} + arguments)).at(nlohmann::json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Words Site::run(const std::string& script, const Words& flags) const {
  return Words{"run", "--cpus", "0.1", "-m", "32m", "-v", shared().string() + ":/shared"} + flags +
         Words{"localhost/wattle-demo", "sh", "-c", script};
}

void Site::until(std::string_view what, const std::function<bool()>& holds) const {
  const Time deadline = platform::now() + patience;
  for (Time asked = platform::now(); !holds(); asked = platform::now()) {
    // Where asking is slow, as in the guest, it must leave time for what it waits for.
    std::this_thread::sleep_for(std::clamp<Duration>(2 * (platform::now() - asked), 100ms, 1s));
    if (platform::now() < deadline) continue;
    std::string logs = "--- events\n" + wattle({"events"}).out;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      const std::string name = entry.path().filename();
      if (name.ends_with(".log")) logs += fmt::format("--- {}\n{}", name, read(name));
    }
    FAIL("gave up waiting until ", what, "\n", logs);
  }
}

std::string Site::read(const std::string& name) const {
  return platform::read_file(folder / name).value_or("");
}

}  // namespace wattle::test
