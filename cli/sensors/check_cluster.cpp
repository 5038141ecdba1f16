#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "cli/join/local_agent.hpp"
#include "cli/sensors/checks.hpp"
#include "platform/transport/enrolment.hpp"

namespace wattle::cli {

// It knocks with the agent's key, since the agent's own view is only in its metrics, which are off by
// default.
Finding check_cluster(const platform::AgentConfig& config) {
  using enum Finding::Status;
  const LocalAgent agent = LocalAgent::of(config);
  if (::access(agent.folder.c_str(), X_OK) != 0 && errno == EACCES)
    return {"cluster", note, "this user cannot look into " + agent.folder.string(),
            "run as root to see whether the coordinator can be reached"};
  if (!platform::has_identity(agent.folder)) return {"cluster", ok, "this host is in no cluster"};
  auto identity = platform::read_identity(agent.folder);
  if (!identity) return Finding::of("cluster", failure, identity.error());

  identity->token = agent.as_dialled(identity->token);
  const platform::Reception reception = platform::knock(*identity);
  if (!reception) return Finding::of("cluster", failure, reception.error().error);
  const std::string known = fmt::format("the coordinator at {} knows this host as {}", to_text(*reception),
                                        identity->token.host_name);
  if (agent.runs()) return {"cluster", ok, known};
  return {"cluster", failure, known + ", but its agent does not run", "run systemctl start wattle-agent"};
}

}  // namespace wattle::cli
