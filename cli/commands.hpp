#pragma once

#include "cli/options.hpp"

namespace wattle::cli {

void add_run(Options wattle);
void add_submit(Options wattle);
void add_jobs(Options wattle);
void add_status(Options wattle);
void add_logs(Options wattle);
void add_exec(Options wattle);
void add_wait(Options wattle);
void add_cancel(Options wattle);
void add_explain(Options wattle);
void add_events(Options wattle);
void add_users(Options wattle);
void add_hosts(Options wattle);
void add_host(Options wattle);
void add_reserve(Options wattle);
void add_ci(Options wattle);
void add_wake(Options wattle);
/// And `resume`.
void add_panic(Options wattle);
void add_policy(Options wattle);
void add_key(Options wattle);
void add_check(Options wattle);
void add_audit(Options wattle);
void add_top(Options wattle);
void add_report(Options wattle);
void add_sensors(Options wattle);
void add_profile(Options wattle);
void add_doctor(Options wattle);
void add_simulate(Options wattle);
void add_compare(Options wattle);
void add_generate(Options wattle);
void add_history(Options wattle);
void add_help(Options wattle);
void add_completion(Options wattle);

}  // namespace wattle::cli
