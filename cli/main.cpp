#include "cli/commands.hpp"
#include "cli/join/commands.hpp"

int main(int argc, char** argv) {
  using namespace wattle::cli;
  return run_command_line(argc, argv, [](Options wattle) {
    const auto area = [&](const std::string& heading, std::initializer_list<void (*)(Options)> commands) {
      wattle.area(heading);
      for (const auto add : commands) add(wattle);
    };
    area("Jobs", {add_run, add_submit, add_jobs, add_status, add_logs, add_exec, add_wait, add_cancel,
                  add_explain, add_events, add_users});
    area("Hosts", {add_hosts, add_host, add_reserve, add_ci, add_join, add_leave, add_wake, add_panic});
    area("Settings", {add_policy, add_key, add_check});
    area("Energy", {add_audit, add_top, add_report, add_sensors, add_profile, add_doctor});
    area("What if", {add_simulate, add_compare, add_generate, add_history});
    area("Help", {add_help, add_completion});
    wattle.example(
        "  sudo wattle audit                # where does this host's energy go?\n"
        "  wattle compare generate:medium   # what would a cluster save?\n"
        "  wattle run --cpus 2 --memory 4g --deadline 2h blender:4 render.sh\n"
        "`wattle help COMMAND` has each command's options and examples.");
  });
}
