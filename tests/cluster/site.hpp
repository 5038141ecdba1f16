#pragma once

// A whole cluster of real programs on real Podman, driven through the `wattle` command as an operator would.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

/// Where a host's containers run.
struct SiteEngine {
  std::string socket;
  std::string cgroup_parent;  ///< By default, one of the site's for each host.
};

class Site {
 public:
  /// Null, after `skip_aloud`, where containers cannot run.
  static std::unique_ptr<Site> open();
  /// The same without the Podman that its hosts share, and without BMCs: give each host an engine.
  static std::unique_ptr<Site> open_bare();
  Site(const Site&) = delete;
  ~Site();

  /// Calls a function of scripts/lib/lab.sh on this site's folder, and returns what it prints.
  std::string lab(const std::string& function, const Words& arguments = {}) const;

  /// A Podman with a store of its own. Keep the name short, since a socket's path must be.
  [[nodiscard]] SiteEngine start_engine(const std::string& name) const;

  /// Listens where it did before, if it has run before.
  void start_coordinator(const std::string& address = "127.0.0.1");
  /// Writes the agent's configuration; `more` may add tables. Its tasks may mount `shared()`.
  void configure_agent(const std::string& name, const std::string& more = "") const;
  void configure_agent(const std::string& name, const SiteEngine& engine, const std::string& more) const;
  [[nodiscard]] Words agent_command(const std::string& name) const;
  void invite(const std::string& name, const Words& flags = {}) const;
  void start_agent(const std::string& name) const { lab("lab_start", Words{name} + agent_command(name)); }
  /// All three, and then waits until it takes work.
  void add_host(const std::string& name) const;

  platform::Exit wattle(const Words& arguments, Duration deadline = 3min) const;
  /// The output of a command that must succeed, without its last line break.
  std::string ok(const Words& arguments) const;
  /// One value of a command's JSON, by JSON pointer. A string comes without its quotes.
  [[nodiscard]] std::string field(const Words& arguments, const std::string& pointer) const;
  [[nodiscard]] std::string job(const std::string& id, const std::string& pointer = "/state") const {
    return field({"status", id}, pointer);
  }
  /// Of the host that was added first.
  [[nodiscard]] std::string first_host(const std::string& pointer = "/state") const {
    return field({"hosts"}, "/0" + pointer);
  }
  /// The words of `wattle run` for a small task that runs a shell script, with `shared()` at /shared.
  [[nodiscard]] Words run(const std::string& script, const Words& flags = {}) const;

  /// Polls, and fails the test with the daemons' logs if it takes minutes.
  void until(std::string_view what, const std::function<bool()>& holds) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] std::filesystem::path shared() const { return folder / "shared"; }

  TempDir folder;
  std::string coordinator_config;

 private:
  Site() = default;

  std::string engine_socket_;
  std::string listen_;
};

}  // namespace wattle::test
