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
    int pid = 0;                ///< Shown while it is not known to run.
    int leftovers = 0;          ///< Each makes one start fail.
    bool half_removed = false;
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
    /// Calls about a container, such as "json" or "archive", that only ever break the connection.
    std::set<std::string> unanswered;
    /// If above 0, the next start breaks the connection before anything runs, and leaves so many leftovers.
    int leftovers_of_a_start = 0;
    std::set<std::string> names_in_storage;  ///< Of containers that were half made.
    /// Runs before each call about a container.
    std::function<void(State&, const std::string& call)> before_a_call;
    std::string architecture;  ///< Of every image.
    std::string group_file;    ///< Every container's, as an archive. If empty, there is none.
    int exec_exit_code = 0;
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
