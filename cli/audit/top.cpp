#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <cstdio>

#include "cli/audit/cluster_top.hpp"
#include "cli/audit/host_watch.hpp"
#include "cli/audit/live_view.hpp"
#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"

namespace wattle::cli {
namespace {

using Order = LiveView::Order;

constexpr Duration least_interval = 200ms;
constexpr Duration sample_period = 1s;
constexpr Duration probe_time = 300ms;
constexpr std::string_view key_help = "Sort by: w watts, e energy, t throttling, n name. q quits.\n";
constexpr std::string_view cluster_hint = "This is one host. `wattle top --cluster` shows them all.\n";

struct Arguments {
  LocalFlags local;
  std::string interval = "1s";
  std::uint32_t count = 0;
  bool cluster = false;
};

class Top {
 public:
  Top(const LocalSetup& setup, const FramePlan& plan, const platform::Signals& signals)
      : plan_(plan), watch_(setup, agent::Sensors::Preference::widest), console_(signals, plan) {}

  void run(bool has_cluster) {
    help_ = fmt::format("{}{}", has_cluster ? cluster_hint : "", key_help);
    if (console_.has_screen())
      Screen::show("Measuring.");
    else if (has_cluster)
      fmt::print(stderr, "{}", cluster_hint);
    for (std::uint32_t frame = 0; plan_.includes(frame); ++frame) {
      if (output_error() != 0 || !measure(plan_.interval)) return;
      if (console_.has_screen())
        draw();
      else if (plan_.json)
        print_json_line(view_.as_json());
      else
        print_now((frame > 0 ? "\n" : "") + view_.as_text(order_));
    }
  }

 private:
  /// False if it is time to quit.
  bool measure(Duration interval) {
    agent::Tally tally;
    for (const Time end = platform::now() + interval; platform::now() < end; tally += watch_.sample()) {
      const Time until = std::min(end, platform::now() + sample_period);
      while (watch_.wait(until, console_.watches()))
        if (!take_input()) return false;
    }
    if (tally.span <= Duration::zero()) tally = watch_.sample();
    view_.update(std::move(tally), watch_.shortcomings());
    has_figures_ = true;
    return true;
  }

  bool take_input() {
    const auto keys = console_.take_input();
    if (!keys) return false;
    for (const char key : *keys) {
      if (const std::size_t order = std::string_view("wetn").find(key); order != std::string_view::npos)
        order_ = static_cast<Order>(order);
    }
    if (console_.has_screen() && has_figures_) draw();
    return true;
  }

  void draw() const { Screen::show(help_ + view_.as_text(order_)); }

  FramePlan plan_;
  HostWatch watch_;
  LiveView view_{watch_.sampler()};
  Console console_;
  std::string help_;
  Order order_ = Order::watts;
  bool has_figures_ = false;
};

Status top(const Arguments& arguments, const Globals& globals) {
  const auto interval = parse_duration(arguments.interval);
  if (!interval) return bad_input({"--interval", describe(interval.error())});
  if (*interval < least_interval)
    return bad_input({"--interval is too short to measure", "", "give at least " + to_text(least_interval)});
  const bool asks_for_this_host = arguments.local != LocalFlags{};
  if (arguments.cluster && asks_for_this_host) {
    return bad_input({"--cluster reads nothing of this host", "",
                      "leave out --source, --engine, --config, --sysfs and --procfs"});
  }
  const FramePlan plan{*interval, arguments.count, globals.json};
  const auto signals = platform::Signals::catching({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH});
  if (!signals) return failed({signals.error()});
  if (arguments.cluster || (!globals.socket.empty() && !asks_for_this_host))
    return watch_cluster(globals, plan, *signals);

  const auto setup = read_local_setup(arguments.local);
  if (!setup) return failed(setup.error());
  const bool has_cluster = !globals.json && coordinator_answers(globals, probe_time);
  Top(*setup, plan, *signals).run(has_cluster);
  return 0;
}

}  // namespace

void add_top(Options wattle) {
  Options command =
      wattle.subcommand("top", "Watch this host's containers, or the cluster: watts, limits and throttling");
  auto& arguments = command.state<Arguments>();
  command.value("-i,--interval", arguments.interval, "TIME", "Between frames; " + arguments.interval);
  command.value("-n,--count", arguments.count, "Print this many frames, and exit");
  command.flag("--cluster", arguments.cluster, "Show all hosts and tasks; --socket alone means this too");
  add_local_flags(command, arguments.local);
  command.example(
      "  sudo wattle top\n"
      "  wattle top --cluster --count 1 --json");
  command.on_run([&arguments](const Globals& globals) { return top(arguments, globals); });
}

}  // namespace wattle::cli
