#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "platform/mailbox.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

/// An engine on a Unix socket, with the habits of the real ones that cannot be had here on demand.
class FakeEngine {
 public:
  struct Container {
    Labels labels;
    std::string status = "created";
    std::string started = "0001-01-01T00:00:00Z";
    std::string ended = "0001-01-01T00:00:00Z";
    int exit_code = 0;
    int runs = 0;
    std::string create_body;
    std::string log;
    bool has_images = false;    ///< CRIU has dumped it.
    bool checkpointed = false;  ///< And the engine has recorded that.
  };
  struct State {
    int oldest_version = 24;
    int newest_version = 41;
    int status_of_a_taken_name = 409;
    bool pulls_hang = false;
    bool exits_at_once = false;
    bool ends_before_a_stop = false;
    /// "create", "start" or "checkpoint": it acts, once, and breaks the connection. "restore" acts later.
    std::set<std::string> lose_reply;
    std::string archive;       ///< What a checkpoint exports. If empty, the export fails after the dump.
    std::string dump_failure;  ///< CRIU's log, if dumps fail.
    bool restores_fail = false;
    std::set<std::string> images{"present"};
    std::set<std::string> registry;
    std::vector<std::string> pulls;
    std::string events;
    std::map<std::string, Container> containers;
  };

  FakeEngine();
  ~FakeEngine();

  [[nodiscard]] std::filesystem::path socket() const { return folder_ / "engine.sock"; }
  void change(const std::function<void(State&)>& change);
  [[nodiscard]] State state();
  /// Goes on with the restore whose reply was lost, if there is one. Without `runs`, only makes its
  /// container.
  void finish_stray_restore(bool runs = true);

 private:
  struct Impl;
  TempDir folder_;
  std::unique_ptr<Impl> impl_;
};

/// Delivers letters until the condition holds, and fails the test if it does not in a long time.
void deliver_until(platform::Mailbox& mailbox, const std::function<bool()>& holds);

}  // namespace wattle::test
