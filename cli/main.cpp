#include "cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace wattle::cli;
  return run_command_line(argc, argv, [](Options wattle) {
    for (const auto add : {add_run,     add_submit,  add_jobs,     add_status,  add_logs,     add_wait,
                           add_cancel,  add_explain, add_events,   add_hosts,   add_host,     add_wake,
                           add_panic,   add_policy,  add_check,    add_audit,   add_top,      add_report,
                           add_sensors, add_doctor,  add_simulate, add_compare, add_generate, add_history}) {
      add(wattle);
    }
  });
}
