#pragma once

// The commands that act on this machine's agent.

#include "cli/options.hpp"

namespace wattle::cli {

void add_join(Options wattle);
void add_leave(Options wattle);

}  // namespace wattle::cli
