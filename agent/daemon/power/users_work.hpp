#pragma once

// Who is at work on the host, logged in or not. Calls block.

#include <filesystem>
#include <string>
#include <vector>

#include "agent/daemon/power/processes.hpp"

namespace wattle::agent {

struct Login {
  std::string user;
  std::string where;  ///< "session 3" or "pts/0".

  bool operator==(const Login&) const = default;
};

/// Those whose process still lives. A host without the file has none.
Result<std::vector<Login>> logins_in_utmp(const std::filesystem::path& utmp,
                                          const std::filesystem::path& procfs);

/// A sentence for each user who is logged in, for each one's multiplexers and virtual machines, and for the
/// oldest process of each who is not named otherwise. `ignored` holds patterns for "name" or "user:name".
std::vector<std::string> users_objections(const std::vector<Login>& logins,
                                          const std::vector<Process>& processes,
                                          const std::vector<std::string>& ignored);

}  // namespace wattle::agent
