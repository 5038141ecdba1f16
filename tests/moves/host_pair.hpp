#pragma once

// A coordinator and two agents, with a proxy before each agent's engine and before its port for checkpoints,
// and a task that counts upward and is moved back and forth between them.

#include <future>
#include <optional>

#include "tests/cluster/site.hpp"
#include "tests/moves/proxy.hpp"

namespace wattle::test {

struct MovingHost {
  MovingHost(const Site& site, std::string host_name, SiteEngine own_engine);

  /// In its engine, which is asked directly.
  [[nodiscard]] int containers(bool stopped_ones_too = false) const;

  std::string name;
  SiteEngine engine;
  Proxy engine_calls;
  std::uint16_t port = unused_port();
  Proxy transfers{port};
};

class HostPair {
 public:
  /// `way` is a job file's `migrate`.
  HostPair(Site& own_site, std::string way, const SiteEngine& first, const SiteEngine& second);
  HostPair(const HostPair&) = delete;
  ~HostPair();

  [[nodiscard]] bool checkpoints() const { return way_ == "checkpoint"; }
  /// Of the task, in the job's JSON.
  [[nodiscard]] std::string task(const std::string& pointer) const {
    return site.job(std::to_string(job_), "/tasks/0" + pointer);
  }
  /// Those of the job.
  [[nodiscard]] std::string events() const;

  /// Starts a job on `source`, unless one runs. Its shell runs `prelude` first.
  void start_counting(const std::string& prelude = "");
  /// Drains the source, and returns once the move has begun. No other move follows it.
  void begin_move() const;
  /// Waits for the move's end, and checks that one copy counts on. Returns whether it has changed hosts;
  /// `source` is then its new one.
  bool settle();
  /// Ends the job, and checks all that it has left: its count, its output and its exit code, and nothing
  /// else.
  void finish_counting();

  Site& site;
  MovingHost* source = &first_;
  MovingHost* target = &second_;

 private:
  [[nodiscard]] std::string ledger() const { return site.read("shared/" + std::to_string(job_)); }
  void until_it_counts() const;

  std::string way_;
  MovingHost first_;
  MovingHost second_;
  int job_ = 0;
  int moves_ = 0;
  std::future<platform::Exit> follower_;
};

}  // namespace wattle::test
