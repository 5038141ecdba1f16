#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "coordinator/daemon/energy_history.hpp"
#include "coordinator/daemon/exec_sessions.hpp"
#include "coordinator/daemon/key_ring.hpp"
#include "coordinator/daemon/log_store.hpp"
#include "coordinator/daemon/model_keeper.hpp"
#include "coordinator/daemon/submission_limits.hpp"
#include "coordinator/daemon/switches.hpp"
#include "coordinator/logic/coordinator.hpp"
#include "platform/sql/postgres.hpp"
#include "platform/transport/address.hpp"
#include "platform/transport/keys.hpp"
#include "platform/workers.hpp"

namespace wattle::coordinator {

/// What the daemon's two fronts, towards agents and towards the command line, share.
struct Services {
  Coordinator logic;
  platform::Database store;  ///< For reading only.
  platform::KeyPair keys;
  LogStore logs;  ///< Only for `log_worker`.
  KeyRing remote_keys{{}};
  std::shared_ptr<const platform::LeadersLease> lease;  ///< Null unless the store is shared.
  platform::Mailbox mailbox;
  platform::Workers log_worker{1, mailbox};
  std::optional<EnergyHistory> energy;  ///< There before the loop runs.
  std::optional<Switches> switches;     ///< Likewise.
  std::optional<ModelKeeper> models;    ///< Likewise.

  ExecSessions exec_sessions;
  SubmissionLimits limits;
  /// Takes a request that came under a remote key, and the way to answer it.
  std::function<void(const RemoteKey&, const std::string&, std::function<void(std::string)>)> on_remote_call;
  std::function<void(HostId, const platform::ToAgent&)> send_to_host;  ///< It may be lost.
  platform::Address advertised;
  std::optional<Error> store_trouble;
  /// What of the configuration is not in force. A `cause` may quote a file that only operators can read.
  std::vector<Error> config_troubles;
  std::map<std::string, JobId> unstored_requests;  ///< Submissions that `store` cannot show yet.
  std::optional<Job> last_finished_job;  ///< Reading a large job's logs asks for it once for each task.
  /// These run once all that has happened so far is on disk. Every acknowledgement goes through here.
  std::vector<std::function<void()>> once_stored;

  /// Whether it is sure that no other coordinator acts now.
  [[nodiscard]] bool leads(Time now) const { return !lease || lease->holds(now); }
};

}  // namespace wattle::coordinator
