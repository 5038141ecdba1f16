#include "cli/commands.hpp"

namespace wattle::cli {

void add_wake(Options /*wattle*/) {}

}  // namespace wattle::cli
