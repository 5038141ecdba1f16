#include "agent/host/engine/podman_ps.hpp"

#include "agent/host/engine/engine_json.hpp"
#include "core/text.hpp"
#include "platform/sandbox.hpp"

namespace wattle::agent {

Result<std::vector<ListedContainer>> podman_ps(const std::vector<std::string>& ids) {
  platform::Command command{
      .argv = {"podman", "ps", "--all", "--format=json"}, .deadline = 10s, .most_output = 16_MiB};
  for (const std::string& id : ids) command.argv.push_back("--filter=id=" + id);
  const auto exit = platform::run(platform::outside_sandbox(command));
  if (!exit) return fail(exit.error());
  if (!exit->succeeded()) return fail("podman ps fails", shortened(trimmed(exit->err), 200));
  return engine_json::listing(exit->out);
}

}  // namespace wattle::agent
