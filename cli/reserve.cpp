#include <fmt/core.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/tunnel.hpp"
#include "platform/clock.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::string target;
  std::string span;
  std::uint32_t count = 1;
  std::string reason;
  std::string port;
  bool wait = false;
  bool release = false;
  bool all = false;
};

constexpr Duration usual_span = 1h;
constexpr Duration server_start_time = 1min;

std::string render_leases(const Json& hosts) {
  report::Table table({{"HOST"}, {"STATE"}, {"RESERVED BY"}, {"UNTIL"}});
  for (const Json& host : hosts)
    for (const Json& lease : host.at("reservations"))
      table.add({cell(host.at("name")), cell(host.at("state")), cell(lease.at("user")),
                 local_time(lease.at("until"))});
  return table.render();
}

Status list(const Globals& globals) {
  auto hosts = Client(globals).call("host.list");
  if (hosts)
    std::erase_if(hosts->get_ref<Json::array_t&>(),
                  [](const Json& host) { return host.value("reservations", Json()).empty(); });
  return show(globals, hosts, render_leases);
}

Status release(const Globals& globals, const Arguments& arguments) {
  return show(globals,
              Client(globals).call("host.release", {{"target", arguments.target}, {"all", arguments.all}}),
              [](const Json& hosts) {
                std::string text;
                for (const Json& host : hosts) text += cell(host.at("name")) + " is released\n";
                return text.empty() ? "there was nothing to release\n" : text;
              });
}

// Asking again renews the lease, which so outlasts a slow boot and counts from when the host is up.
Fallible<Json> reserve_until_on(Client& client, const Json& wish, Duration span, bool quiet) {
  std::map<std::string, Json> told;
  Fallible<Json> hosts = client.call("host.reserve", wish);
  for (Time asked = platform::now(); hosts;) {
    bool all_on = true;
    for (const Json& host : *hosts) {
      const Json& state = host.at("state");
      all_on &= state == "on";
      if (!quiet && state != "on" && std::exchange(told[host.at("name")], state) != state)
        fmt::print(stderr, "wattle: {} is {}: {}\n", cell(host.at("name")), cell(state),
                   cell(host.at("reason")));
    }
    if (all_on) return told.empty() && !quiet ? hosts : client.call("host.reserve", wish);
    std::this_thread::sleep_for(250ms);
    if (platform::now() >= asked + std::min<Duration>(span / 2, 5s)) {
      asked = platform::now();
      hosts = client.call("host.reserve", wish);
      continue;
    }
    for (Json& host : *hosts) host = client.call("host.show", {{"host", host.at("name")}}).value_or(host);
  }
  return hosts;
}

Status connect(const Globals& globals, const Json& host, std::uint16_t port, Duration span) {
  const auto socket =
      connect_patiently({host.at("address").is_null() ? host.at("name") : host.at("address"), port},
                        platform::now() + server_start_time);
  if (!socket) return failed({socket.error()});
  // A forwarded port or a copy is no login, so only the lease keeps the host on for it.
  const std::jthread renewer([&](const std::stop_token& stop) {
    Client client(globals);
    client.outlast_outages(at_once);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (
        !std::condition_variable_any().wait_for(lock, stop, span / 3, [&] { return stop.stop_requested(); }))
      (void)client.call("host.reserve", {{"target", host.at("name")}, {"for", to_text(span)}});
  });
  tunnel(*socket);
  return 0;
}

Status reserve(const Globals& globals, const Arguments& arguments) {
  const bool connects = !arguments.port.empty();
  const bool asks = !arguments.span.empty() || arguments.wait || connects || arguments.count != 1;
  if (arguments.target.empty() && (asks || arguments.release))
    return bad_input({"name a host, or a label as NAME=VALUE"});
  if (arguments.all && !arguments.release)
    return bad_input({"--all goes with --release", "", "for several hosts, give --count"});
  if (arguments.release && asks) return bad_input({"--release takes no --for, --wait, --count or --connect"});
  if (arguments.target.empty()) return list(globals);
  if (arguments.release) return release(globals, arguments);

  const auto span = arguments.span.empty() ? usual_span : parse_duration(arguments.span);
  if (!span) return bad_input({"--for: " + describe(span.error())});
  const std::optional<std::uint16_t> port = platform::parse_port_number(arguments.port);
  if (connects && (port.value_or(0) == 0 || arguments.count != 1 || globals.json))
    return bad_input({"--connect takes the number of a port, and neither --count nor --json"});

  Client client(globals);
  const Json wish{{"target", arguments.target},
                  {"for", to_text(*span)},
                  {"count", arguments.count},
                  {"reason", arguments.reason}};
  const auto hosts = arguments.wait || connects ? reserve_until_on(client, wish, *span, globals.json)
                                                : client.call("host.reserve", wish);
  return hosts && port ? connect(globals, hosts->at(0), *port, *span) : show(globals, hosts, render_leases);
}

}  // namespace

void add_reserve(Options wattle) {
  Options command =
      wattle.subcommand("reserve", "Wake a host and keep it on for a while, or list such reservations");
  auto& arguments = command.state<Arguments>();
  command.argument("HOST-or-LABEL", arguments.target,
                   "A host's name, or NAME=VALUE for any host with that label", false);
  command.value("--for", arguments.span, "DURATION", "How long (1h); asking again renews it");
  command.flag("--wait", arguments.wait, "Return only once it is on");
  command.value("--count", arguments.count, "How many hosts with the label (1)");
  command.value("--reason", arguments.reason, "TEXT", "Why, for `wattle events`");
  command.value("--connect", arguments.port, "PORT",
                "Wait, then join input and output to this port: a ProxyCommand");
  command.flag("--release", arguments.release, "End your reservation");
  command.flag("--all", arguments.all, "With --release, end everyone's; for operators");
  command.example(
      "  wattle reserve node7 --for 4h --wait && ssh node7\n"
      "  wattle reserve room=b --count 10 --for 2h --reason 'the Tuesday class'\n"
      "  wattle reserve node7 --release");
  command.on_run([&](const Globals& globals) { return reserve(globals, arguments); });
}

}  // namespace wattle::cli
