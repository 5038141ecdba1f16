// What the command line, or a program in its place, asks of a coordinator.

#include <fmt/core.h>

#include "coordinator/daemon/front_desk.hpp"
#include "coordinator/store/schema.hpp"
#include "coordinator/store/store.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::fuzz {
namespace {

using namespace coordinator;

/// A coordinator with one host and a store. Nothing that it orders is sent, and no switch is called.
class Desk {
 public:
  Desk()
      : services_{.logic = Coordinator::create({}, one_host(), platform::now()).value(),
                  .store = open_store(),
                  .keys = platform::KeyPair::from_secret({1}),
                  .logs = LogStore::open(folder_ / "logs", 1_MiB).value()},
        desk_(services_, platform::ControlServer::listen(folder_ / "socket").value(),
              Access::from({}).value()) {
    services_.energy.emplace(folder_.path(), services_.mailbox);
    services_.switches.emplace(platform::SiteSwitches{}, services_.mailbox);
    services_.models.emplace(folder_.path(), services_.logic, services_.mailbox);
    services_.send_to_host = [](HostId, const platform::ToAgent&) {};
    services_.advertised = {"head.example", 7420};
    insist(write_records(store_, one_host()).has_value(), "a host can be stored");
    const Time now = platform::now();
    services_.logic.on_report(
        HostId{0},
        {.stamp = {1, 1, 1}, .sent = now, .facts = {.hardware_id = "board", .capacity = {8_cores, 8_GiB}}},
        now);
  }

  /// Whether it was not refused.
  bool ask(const std::string& request) {
    // Some answers come from other threads, and later.
    const auto refused = std::make_shared<std::atomic<bool>>();
    desk_.serve_remote({.name = "k", .role = AccessRole::operate, .account = "root"}, request,
                       [refused](const std::string& line) { *refused = line.starts_with(R"({"error")"); });
    for (const Effect& effect : services_.logic.advance(platform::now())) {
      const auto* write = std::get_if<Store>(&effect);
      if (write == nullptr) continue;
      insist(write_records(store_, write->changes).has_value(), "what was accepted can be stored");
      services_.logic.on_stored(write->id);
    }
    for (const auto& action : std::exchange(services_.once_stored, {})) action();
    services_.mailbox.deliver();
    return !*refused;
  }

  bool could_start_again() {
    const auto records = read_records(store_);
    return records && Coordinator::create({}, *records, platform::now());
  }

 private:
  static Records one_host() { return {.hosts = {{.name = "a", .hardware_id = "board"}}}; }
  platform::Database open_store() {
    return platform::Database::open(folder_ / "store", store_schema()).value();
  }

  test::TempDir folder_;
  platform::Database store_ = open_store();
  Services services_;
  FrontDesk desk_;
};

// A request on each line.
bool requests(std::string_view lines) {
  Desk desk;
  bool took_all = true;
  for (const std::string_view line : split(lines, '\n'))
    took_all &= line.empty() || desk.ask(std::string(line));
  insist(desk.could_start_again(), "a coordinator starts from what it has stored");
  return took_all;
}

std::string lines_of(std::initializer_list<std::pair<std::string_view, std::string_view>> requests) {
  std::string lines;
  for (const auto& [command, fields] : requests)
    lines +=
        fmt::format("{{\"version\":1,\"command\":\"{}\"{}{}}}\n", command, fields.empty() ? "" : ",", fields);
  return lines;
}

}  // namespace

void add_request_parsers(Parsers& parsers) {
  parsers.push_back(
      {"requests",
       requests,
       {lines_of(
            {{"job.submit", R"("request":"r","text":"deadline='2h'\n[[task]]\nimage='a'\ncount=2\ncores=1")"},
             {"job.show", R"("job":1)"},
             {"job.logs", R"("job":1,"task":0,"attempt":0,"offset":0)"},
             {"job.cancel", R"("job":1)"},
             {"job.list", R"("newest":1,"most":5)"}}),
        lines_of(
            {{"host.add",
              R"("host":"b","switch":{"kind":"wol","mac":"02:00:00:00:00:01","address":"192.0.2.255","port":9})"},
             {"host.drain", R"("host":"a","reason":"fans")"},
             {"host.resume", R"("host":"a")"},
             {"host.remove", R"("host":"b","force":true)"},
             {"host.list", ""}}),
        lines_of({{"host.reserve", R"("target":"a","for":"1h","count":1)"},
                  {"users", ""},
                  {"host.release", R"("target":"a","all":true)"},
                  {"events", R"("after":0,"most":5,"host":"a")"},
                  {"history.jobs", R"("newest":1)"}}),
        lines_of({{"policy.set", R"("key":"power.cap","value":"2000W")"},
                  {"panic", R"("reason":"smoke")"},
                  {"resume", ""},
                  {"status", ""},
                  {"cluster.overview", R"("rows":3)"}})}});
}

}  // namespace wattle::fuzz
