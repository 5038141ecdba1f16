#pragma once

// The real wattle-agent on a real engine, with the test as its coordinator.

#include <csignal>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/process.hpp"
#include "platform/transport/server.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using Words = std::vector<std::string>;

inline constexpr const char* test_image = "localhost/wattle-demo";

/// A process that is killed when the test ends.
class Child {
 public:
  Child(const Words& argv, const std::filesystem::path& log);
  Child(const Child&) = delete;
  ~Child() { end(SIGKILL); }

  void signal(int number) const;
  /// Returns its exit code, or 128 plus the signal.
  int end(int number);
  [[nodiscard]] int pid() const { return pid_; }

 private:
  int pid_ = 0;
};

struct TestEngine {
  std::string socket;
  Words command;              ///< Its command line program.
  std::string cgroup_parent;  ///< Empty if the whole machine is the test's.
  std::string agent;          ///< The program.
};

/// Each test program defines this. Null, after `skip_aloud`, if containers cannot run.
const TestEngine* test_engine();

platform::Exit run_program(const Words& argv);
std::uint16_t free_port();

class AgentRig {
 public:
  static constexpr Cores host_cores = 0.5_cores;

  enum class Cluster { joined, none };

  /// `more_config` may add top-level keys, and tables other than cluster, host and engine.
  explicit AgentRig(const TestEngine& engine, const std::string& more_config = "",
                    Cluster cluster = Cluster::joined);
  ~AgentRig();

  void start_agent(const Words& arguments = {});
  /// Runs the agent to its end.
  platform::Exit run_agent(const Words& arguments);
  std::optional<Child> agent;

  /// Sent in answer to each report.
  HostOrders orders{.scaling = "none", .heartbeat = 250ms};
  bool is_away = false;  ///< Then reports are noted, and get no answer.
  AttemptId assign(TaskSpec task);
  AttemptId assign_command(const Words& command) { return assign(task(command)); }
  static TaskSpec task(const Words& command);

  /// Serves the agent until the condition holds, and fails the test if it does not in a long time.
  void until(std::string_view what, const std::function<bool()>& holds);
  void serve_for(Duration span);
  AttemptStatus until_phase(AttemptId attempt, AttemptPhase phase);
  /// Asks the host to shut down, and returns its objections on one line.
  std::string ask_to_shut_down(bool sleep = false, const std::string& wake_mac = "");
  /// The same for a rehearsal.
  std::string rehearse();
  /// Those of an answer that has come since the host agreed.
  std::string until_it_objects();

  std::optional<HostReport> report;
  [[nodiscard]] std::optional<AttemptStatus> status(AttemptId attempt) const;
  [[nodiscard]] std::string output(AttemptId attempt) const;
  [[nodiscard]] std::string metrics() const;
  [[nodiscard]] std::string agent_log() const;

  /// Runs the engine's command, and returns what it prints. It must succeed.
  std::string engine(const Words& arguments) const;  // NOLINT(modernize-use-nodiscard)
  /// A container that the agent did not start.
  void run_foreign(const std::string& name, const std::string& cgroup_parent);
  /// One that runs this shell script, beside the agent's own.
  void run_script(const std::string& name, const Words& flags, const std::string& script);
  static std::string name(AttemptId attempt) { return "wattle-" + std::to_string(number(attempt)); }

  TempDir folder;

 private:
  void serve(Time until);
  void answer(const platform::Route& route, const HostReport& latest);
  void answer(const platform::Route& route, const platform::Enrol& enrol);
  void answer(const platform::Route& route, const platform::LogChunk& chunk);
  /// It keeps no history, so the agent must do without an answer.
  static void answer(const platform::Route& /*route*/, const auto& /*other*/) {}
  [[nodiscard]] Words agent_command() const;

  const TestEngine& engine_;
  Cluster cluster_;
  platform::KeyPair keys_ = platform::KeyPair::generate();
  platform::Server server_;
  std::uint16_t metrics_port_ = free_port();
  std::map<AttemptId, std::string> logs_;
  Words containers_;
  std::uint64_t generation_ = 0;
  std::uint64_t requests_ = 0;
};

}  // namespace wattle::test
