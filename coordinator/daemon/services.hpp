#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "coordinator/daemon/energy_history.hpp"
#include "coordinator/daemon/exec_sessions.hpp"
#include "coordinator/daemon/log_store.hpp"
#include "coordinator/daemon/model_keeper.hpp"
#include "coordinator/daemon/switches.hpp"
#include "coordinator/logic/coordinator.hpp"
#include "platform/sql/database.hpp"
#include "platform/transport/address.hpp"
#include "platform/transport/keys.hpp"
#include "platform/workers.hpp"

namespace wattle::coordinator {

/// What the daemon's two fronts, towards agents and towards the command line, share.
struct Services {
  Coordinator logic;
  platform::Database history;  ///< For reading only.
  platform::KeyPair keys;
  LogStore logs;  ///< Only for `log_worker`.
  platform::Mailbox mailbox;
  platform::Workers log_worker{1, mailbox};
  std::optional<EnergyHistory> energy;  ///< There before the loop runs.
  std::optional<Switches> switches;     ///< Likewise.
  std::optional<ModelKeeper> models;    ///< Likewise.

  ExecSessions exec_sessions;
  std::function<void(HostId, const platform::ToAgent&)> send_to_host;  ///< It may be lost.
  platform::Address advertised;
  std::optional<Error> store_trouble;
  std::map<std::string, JobId> unstored_requests;  ///< Submissions that `history` cannot show yet.
  std::optional<Job> last_finished_job;  ///< Reading a large job's logs asks for it once for each task.
  /// These run once all that has happened so far is on disk. Every acknowledgement goes through here.
  std::vector<std::function<void()>> once_stored;
};

}  // namespace wattle::coordinator
