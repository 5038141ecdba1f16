#pragma once

#include <string>

#include "agent/host/engine/engine.hpp"

namespace wattle::agent {

/// Adds what the command has written to `output`, and waits up to `patience` for that or, if there is input
/// to send, for room. False once its output has ended.
bool read_output(StartedExec& exec, std::string& output, Duration patience, bool has_input = false);

}  // namespace wattle::agent
