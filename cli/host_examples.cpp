#include "cli/commands.hpp"

namespace wattle::cli {

void add_host_examples(Options wattle) {
  Options host = wattle["host"];
  host.example(
      "  wattle host add node1 | ssh node1 sudo wattle join\n  wattle host drain node1 --reason 'a new "
      "disk'");
  host["test-power"].example("  wattle host test-power node1");
  host["drain"].example("  wattle host drain node1 --reason 'a new disk'");
  host["resume"].example("  wattle host resume node1");
  host["wake"].example("  wattle host wake node1 --wait && ssh node1");
  host["off"].example("  wattle host off node1 --reason 'its fan is loud'");
  host["remove"].example("  wattle host remove node1");
}

}  // namespace wattle::cli
