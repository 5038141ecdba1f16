#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/host_power_flags.hpp"
#include "cli/output.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::string name;
  std::string reason;
  PowerFlags power;
  bool rejoin = false;
  bool force = false;
  bool wait = false;
  bool sleep = false;
};

std::string one_line(const Json& host) {
  return fmt::format("{} is {}: {}\n", cell(host.at("name")), cell(host.at("state")),
                     cell(host.at("reason")));
}

bool prints_to_pipe() {
  struct stat output {};
  return ::fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

std::string advice_on(const Json& invitation) {
  const std::string name = cell(invitation.at("name"));
  if (invitation.value("joined", false)) {
    return fmt::format(
        "{} has joined already, so this token only lets `wattle join` check that. After a reinstall, pass "
        "--rejoin.\n",
        name);
  }
  return fmt::format("Give this token to `sudo wattle join` on {}. It joins one machine to {}, until {}.\n",
                     name, cell(invitation.at("coordinator")), local_time(invitation.at("expires")));
}

// The token alone goes to standard output, so that it can be sent straight to a file or to `wattle join`.
std::string token_and_advice(const Json& invitation) {
  if (!prints_to_pipe()) fmt::print(stderr, "{}", advice_on(invitation));
  return cell(invitation.at("token")) + '\n';
}

Status add(const Globals& globals, const Arguments& arguments) {
  auto fields = arguments.power.fields();
  if (!fields) return failed(fields.error());
  fields->update({{"host", arguments.name}, {"rejoin", arguments.rejoin}});
  return show(globals, Client(globals).call("host.add", *fields), token_and_advice);
}

Status set(const Globals& globals, const Arguments& arguments) {
  auto fields = arguments.power.fields();
  if (!fields) return failed(fields.error());
  if (fields->empty()) return bad_input({"there is nothing to set", "", "see --help"});
  (*fields)["host"] = arguments.name;
  return show(globals, Client(globals).call("host.set", *fields), one_line);
}

Status remove(const Globals& globals, const Arguments& arguments) {
  return show(
      globals, Client(globals).call("host.remove", {{"host", arguments.name}, {"force", arguments.force}}),
      [](const Json& host) { return cell(host.at("name")) + " is removed, and its key no longer works\n"; });
}

using Settled = std::function<bool(const Json& host)>;

// Tells each state that the host passes through, until `settled` or a fault.
Fallible<Json> watch(const Globals& globals, const std::string& command, const Arguments& arguments,
                     const Settled& settled) {
  const std::string& name = arguments.name;
  Client client(globals);
  Fallible<Json> host =
      client.call(command, {{"host", name}, {"sleep", arguments.sleep}, {"reason", arguments.reason}});
  client.outlast_outages();
  Json told;
  for (Pace pace; host && !settled(*host); host = client.call("host.show", {{"host", name}})) {
    if (const Json& fault = host->at("power").at("fault"); !fault.is_null()) {
      return failed({{fmt::format("{} has a fault", name), cell(fault), ""}});
    }
    if (!globals.json && told != host->at("state")) fmt::print(stderr, "{}", one_line(*host));
    told = host->at("state");
    pace.pause();
  }
  return host;
}

Status test_power(const Globals& globals, const Arguments& arguments) {
  const auto host = watch(globals, "host.test-power", arguments,
                          [](const Json& each) { return !each.at("power").at("testing").get<bool>(); });
  if (host && !host->at("power").at(arguments.sleep ? "sleep_proven" : "proven").get<bool>()) {
    const Json& why = host->at("power").at("test_failure");
    return failed({{fmt::format("{} failed its power test", arguments.name),
                    why.is_null() ? "it was called off" : cell(why), ""}});
  }
  return show(globals, host, [&](const Json& passed) {
    if (arguments.sleep) return cell(passed.at("name")) + " passed: it went to sleep, and was woken\n";
    return fmt::format("{} passed: it went off, and was back {} after it was switched on\n",
                       cell(passed.at("name")), span_of(passed.at("power").at("boot_seconds")));
  });
}

Arguments& declare(Options command, Status (*run)(const Globals&, const Arguments&)) {
  auto& arguments = command.state<Arguments>();
  command.argument("NAME", arguments.name, "The host's name");
  command.on_run([&arguments, run](const Globals& globals) { return run(globals, arguments); });
  return arguments;
}

// `goal` is the state that --wait waits for, if there is one.
Options declare_simple(Options host, const std::string& verb, const std::string& help,
                       const std::string& goal = {}) {
  Options command = host.subcommand(verb, help);
  auto& arguments = command.state<Arguments>();
  command.argument("NAME", arguments.name, "The host's name");
  command.value("--reason", arguments.reason, "TEXT", "Why, for `wattle events`");
  if (!goal.empty()) command.flag("--wait", arguments.wait, "Return only once it is " + goal);
  command.on_run([&arguments, verb, goal](const Globals& globals) {
    const auto settled = [&](const Json& each) { return !arguments.wait || each.at("state") == goal; };
    return show(globals, watch(globals, "host." + verb, arguments, settled), one_line);
  });
  return command;
}

}  // namespace

void add_host(Options wattle) {
  Options host = wattle.subcommand("host", "Add, change or switch one host");
  host.example(
      "  wattle host add node1 | ssh node1 sudo wattle join\n"
      "  wattle host drain node1 --reason 'a new disk'");

  Options add_command = host.subcommand("add", "Invite a host, and print its token for `wattle join`");
  Arguments& to_add = declare(add_command, add);
  add_command.flag("--rejoin", to_add.rejoin,
                   "Make a new token, as after a reinstall, and withdraw any earlier one");
  to_add.power.declare(add_command);
  add_command.example("  wattle host add node1 | ssh node1 sudo wattle join");

  Options set_command = host.subcommand("set", "Give a host a switch, or consent to switching it off");
  declare(set_command, set).power.declare(set_command);
  set_command.example(
      "  wattle host set node1 --ipmi node1-bmc --ipmi-user wattle \\\n"
      "      --ipmi-password-file /etc/wattle/credentials/bmc --allow-power-off\n"
      "  wattle host set node2 --redfish https://node2-bmc --redfish-user wattle \\\n"
      "      --redfish-password-file /etc/wattle/credentials/bmc --redfish-ca-file /etc/wattle/bmc-ca.pem\n"
      "  wattle host set node3 --switch strip --switch-argument 3");

  Options test_command =
      host.subcommand("test-power", "Take an empty host off and on again, to prove that it can be woken");
  test_command.flag("--sleep", declare(test_command, test_power).sleep,
                    "Suspend it instead, which is a separate proof");
  test_command.example("  wattle host test-power node1");

  declare_simple(host, "drain", "Give a host no new work, and move away the tasks that may move")
      .example("  wattle host drain node1 --reason 'a new disk'");
  declare_simple(host, "resume",
                 "End a drain or a hold, or reopen a host that failed to go off or kept failing jobs")
      .example("  wattle host resume node1");
  declare_simple(host, "wake", "Switch a host on, and hold it on until it is resumed", "on")
      .example("  wattle host wake node1 --wait && ssh node1");
  declare_simple(host, "off", "Switch a host off once it is empty, and hold it off until it is resumed",
                 "off")
      .example("  wattle host off node1 --reason 'its fan is loud'");

  Options remove_command = host.subcommand("remove", "Take a host out of the cluster");
  remove_command.flag("--force", declare(remove_command, remove).force, "Even if it is off or has tasks");
  remove_command.example("  wattle host remove node1");
}

}  // namespace wattle::cli
