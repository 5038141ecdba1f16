#include "cli/audit/cluster_top.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "cli/audit/cluster_view.hpp"
#include "cli/client.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"

namespace wattle::cli {
namespace {

using Part = ClusterView::Part;

// Keys and signals wait while a call does.
constexpr Duration answer_time = 3s;
constexpr Duration longest_wait_for_rates = 15s;
constexpr std::string_view key_help = "Show: a all, h hosts, t tasks. q quits.\n";

class ClusterTop {
 public:
  ClusterTop(const Globals& globals, const FramePlan& plan, const platform::Signals& signals)
      : client_(Client::impatient(globals, answer_time)), plan_(plan), console_(signals, plan) {}

  Status run() {
    ask();
    if (trouble_) return failed(*trouble_);
    if (!console_.has_screen() && !await_rates()) return 0;
    for (std::uint32_t frame = 0;; ask()) {
      const bool is_last = !plan_.includes(frame + 1);
      if (is_last && trouble_) return failed(*trouble_);
      console_.has_screen() ? draw() : print(frame);
      ++frame;
      if (is_last || output_error() != 0 || !wait(plan_.interval)) return 0;
    }
  }

 private:
  void ask() {
    auto head = client_.call("cluster.overview",
                             console_.has_screen() ? Json{{"rows", Screen::rows()}} : Json::object());
    was_in_trouble_ = trouble_.has_value();
    trouble_ = head ? std::nullopt : std::optional(head.error());
    if (head) view_.update(std::move(*head), client_.payload());
  }

  /// A frame that is printed stays, so the first waits for the hosts' next reports. False if it is time to
  /// quit.
  bool await_rates() {
    const Duration heartbeat = from_seconds(view_.as_json().at("heartbeat_seconds"));
    const Time give_up = platform::now() + std::min<Duration>(heartbeat + 2s, longest_wait_for_rates);
    while (!trouble_ && view_.awaits_rates() && platform::now() < give_up) {
      if (!wait(500ms)) return false;
      ask();
    }
    return true;
  }

  /// False if it is time to quit.
  bool wait(Duration span) {
    for (const Time end = platform::now() + span; platform::now() < end;) {
      std::vector<platform::Watch> watches = console_.watches();
      platform::poll(watches, end);
      const auto keys = console_.take_input();
      if (!keys) return false;
      for (const char key : *keys) {
        if (const std::size_t part = std::string_view("aht").find(key); part != std::string_view::npos)
          part_ = static_cast<Part>(part);
      }
      if (console_.has_screen() && platform::now() < end) draw();
    }
    return true;
  }

  // Old figures would pass for present ones.
  void draw() const {
    const std::string body = trouble_
                                 ? fmt::format("\n{}\n{}\nTrying again.\n", printable(trouble_->error.what),
                                               printable(trouble_->error.cause))
                                 : view_.as_text(part_, Screen::rows() - 1);
    Screen::show(std::string(key_help) + body);
  }

  void print(std::uint32_t frame) const {
    if (trouble_ && !was_in_trouble_)
      fmt::print(stderr, "wattle: {}; trying again\n", printable(trouble_->error.what));
    if (plan_.json)
      trouble_ ? print_json_error(trouble_->error) : print_json_line(view_.as_json());
    else if (!trouble_)
      print_now((frame > 0 ? "\n" : "") + view_.as_text());
  }

  Client client_;
  FramePlan plan_;
  Console console_;
  ClusterView view_;
  Part part_ = Part::all;
  std::optional<Failure> trouble_;
  bool was_in_trouble_ = false;
};

}  // namespace

Status watch_cluster(const Globals& globals, const FramePlan& plan, const platform::Signals& signals) {
  return ClusterTop(globals, plan, signals).run();
}

}  // namespace wattle::cli
