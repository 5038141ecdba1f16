#include <fmt/core.h>

#include <algorithm>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/or_null.hpp"
#include "cli/output.hpp"
#include "cli/wake/waking.hpp"
#include "core/text.hpp"
#include "platform/config/coordinator_config.hpp"

namespace wattle::cli {
namespace {

using platform::Inventory;

constexpr Duration probe_time = 2s;

struct Arguments {
  std::vector<std::string> names;
  bool all = false;
  std::string inventory;
  std::string stagger = "0s";
  std::string timeout = "1m";
};

// A fault elsewhere in the coordinator's file may be just why it is down.
std::filesystem::path default_inventory() {
  std::filesystem::path folder = platform::CoordinatorConfig{}.state_dir;
  if (const auto file = platform::TomlFile::read(platform::default_coordinator_config))
    folder = file->root().text("state_dir").value_or(folder);
  return folder / platform::inventory_file_name;
}

Result<WakePace> pace_of(const Arguments& arguments) {
  const auto stagger = parse_duration(arguments.stagger);
  const auto timeout = parse_duration(arguments.timeout);
  if (!stagger || !timeout) return fail(stagger ? timeout.error() : stagger.error());
  if (std::max(*stagger, *timeout) > 1h) return fail("--stagger and --timeout take at most 1h");
  return WakePace{*stagger, *timeout};
}

Result<> check_choice(const Arguments& arguments) {
  if (arguments.all == arguments.names.empty()) return {};
  return fail("say which hosts to wake", {}, "give either --all or their names");
}

Result<> keep_only(Inventory& inventory, const std::vector<std::string>& names) {
  std::vector<std::string_view> known;
  known.reserve(inventory.hosts.size());
  for (const Inventory::Host& host : inventory.hosts) known.emplace_back(host.name);
  for (const std::string& name : names) {
    if (is_among(name, known)) continue;
    const std::string_view meant = nearest(name, known);
    return fail("the inventory has no host " + in_quotes(name), {},
                meant.empty() ? "" : fmt::format("did you mean {}?", meant));
  }
  std::erase_if(inventory.hosts, [&](const Inventory::Host& host) { return !is_among(host.name, names); });
  return {};
}

class Tally {
 public:
  Tally(const Inventory& inventory, bool prints) : prints_(prints) {
    for (const Inventory::Host& host : inventory.hosts) width_ = std::max(width_, host.name.size());
  }

  void add(const std::string& host, std::string_view result, const std::string& note) {
    ++counts_[result];
    hosts_[host] = {{"name", host}, {"result", result}, {"note", or_null(note)}};
    const std::string line = fmt::format("{:<{}}  {:<7}  {}", host, width_, result, printable(note));
    if (prints_) print_now(std::string(trimmed(line)) + '\n');
  }

  int count(std::string_view result) { return counts_[result]; }

  [[nodiscard]] Json hosts() const {
    Json list = Json::array();
    for (const auto& entry : hosts_) list.push_back(entry.second);
    return list;
  }

 private:
  bool prints_;
  std::size_t width_ = 0;
  std::map<std::string_view, int> counts_;
  std::map<std::string, Json> hosts_;
};

Result<Inventory> chosen_hosts(const std::string& path, const Arguments& arguments) {
  auto inventory = platform::TomlFile::read(path).and_then(
      [&](const platform::TomlFile& file) { return platform::read_inventory(file, path); });
  if (!inventory) {
    Error error = inventory.error();
    if (arguments.inventory.empty() && !error.cause.empty())
      error.cure = "run this as root on the coordinator's machine, or name a copy with --inventory";
    return fail(error);
  }
  if (inventory->hosts.empty())
    return fail(printable(path) + " lists no host", {}, "give each one a [[host]] with a name and a switch");
  if (arguments.all) return inventory;
  return keep_only(*inventory, arguments.names).map([&] { return *inventory; });
}

Status wake(const Globals& globals, const Arguments& arguments) {
  const auto pace = check_choice(arguments).and_then([&] { return pace_of(arguments); });
  if (!pace) return bad_input(pace.error());
  const std::string path = arguments.inventory.empty() ? default_inventory().string() : arguments.inventory;
  auto inventory = chosen_hosts(path, arguments);
  if (!inventory) return bad_input(inventory.error());
  if (arguments.inventory.empty()) platform::limit_to_rights_of_owner(*inventory, path);

  Tally tally(*inventory, !globals.json);
  // wattle never switches such a host off, so under --all it is no failure.
  std::erase_if(inventory->hosts, [&](const Inventory::Host& host) {
    const bool skipped = arguments.all && std::holds_alternative<std::monostate>(host.power_switch);
    if (skipped) tally.add(host.name, "skipped", "it has no switch");
    return skipped;
  });
  wake_hosts(*inventory, *pace, [&](const std::string& host, const Result<Woken>& woken) {
    if (!woken) return tally.add(host, "failed", describe(woken.error()));
    tally.add(host, woken->verified ? "on" : "sent", woken->note);
  });

  const bool is_up = coordinator_answers(globals, probe_time);
  if (globals.json) {
    print_json({{"inventory", path}, {"coordinator_up", is_up}, {"hosts", tally.hosts()}});
  } else {
    print_now(fmt::format("{} on, {} sent unverified, {} failed\n", tally.count("on"), tally.count("sent"),
                          tally.count("failed")));
  }
  if (is_up) {
    fmt::print(stderr,
               "wattle: the coordinator is up, and may switch them off again; `wattle panic` keeps all hosts "
               "on, and `wattle host wake NAME` one\n");
  }
  return tally.count("failed") == 0 ? 0 : exit_failure;
}

}  // namespace

void add_wake(Options wattle) {
  Options command = wattle.subcommand("wake", "Switch hosts on from this machine; needs no coordinator");
  auto& arguments = command.state<Arguments>();
  command.arguments("NAME", arguments.names, "Only these hosts", false);
  command.flag("--all", arguments.all, "Every host that has a switch, even one that is held off");
  command.value("--inventory", arguments.inventory, "FILE",
                "The hosts and their switches; by default the one in the coordinator's state folder");
  command.value("--stagger", arguments.stagger, "DURATION", "Wait this long between hosts, against inrush");
  command.value("--timeout", arguments.timeout, "DURATION", "How long a switch may take to say \"on\" (1m)");
  command.example(
      "  wattle wake --all --stagger 2s\n"
      "Wake-on-LAN reaches only hosts on a segment that this machine is on.");
  command.on_run([&](const Globals& globals) { return wake(globals, arguments); });
}

}  // namespace wattle::cli
