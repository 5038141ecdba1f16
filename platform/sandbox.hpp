#pragma once

// In its unit the agent sees less of the machine than an operator does. A veto script that saw as little
// could miss the very work that it guards, so systemd runs such programs as services of their own.

#include "platform/process.hpp"

namespace wattle::platform {

bool is_sandboxed();

/// What becomes of the processes that a program leaves behind.
enum class Leftovers { killed, kept };

/// The command as it must be run to escape the unit's sandbox; without one, as it is.
Command outside_sandbox(Command command, Leftovers leftovers = Leftovers::killed);

}  // namespace wattle::platform
