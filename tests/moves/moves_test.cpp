// A task moves between two real agents, and whatever breaks on the way, exactly one copy of it goes on.
// WATTLE_TEST_ALL=1 tries every fault, and WATTLE_TEST_FAULT=TEXT those whose names contain the text.

#include <fmt/core.h>

#include <cstdlib>
#include <iostream>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "tests/moves/host_pair.hpp"

namespace wattle::test {
namespace {

using Moment = Proxy::Moment;

enum class Victim { source, target };

// Stops the move within the step, by keeping back the one thing that the step waits for.
Proxy& hold_in(HostPair& pair, std::string_view step, Moment moment = Moment::before) {
  Proxy* proxy = &(step == "saving" ? pair.source : pair.target)->engine_calls;
  if (step == "expecting") {
    proxy->hold_request("/images/", moment);
  } else if (step == "saving") {
    proxy->hold_request(pair.checkpoints() ? "/checkpoint" : "/stop", moment);
  } else if (step == "restoring") {
    proxy->hold_request(pair.checkpoints() ? "/restore" : "/start", moment);
  } else if (pair.checkpoints()) {
    proxy = &pair.source->transfers;
    proxy->hold_after(16_KiB);
  } else {
    proxy->hold_request("/containers/create", moment);
  }
  pair.begin_move();
  pair.site.until("the move reaches its step", [&] { return proxy->is_holding(); });
  return *proxy;
}

void kill_in(HostPair& pair, std::string_view step, Victim victim, Moment moment) {
  const MovingHost& host = *(victim == Victim::source ? pair.source : pair.target);
  Proxy& proxy = hold_in(pair, step, moment);
  pair.site.lab("lab_stop", {host.name, "KILL"});
  REQUIRE(pair.task("/move/step") == step);
  // What the dead agent was saying dies with it. The other one goes on without it.
  &proxy == &host.engine_calls || &proxy == &host.transfers ? proxy.cut() : proxy.release();
  pair.site.start_agent(host.name);
}

void give_up_soon(const HostPair& pair) {
  pair.site.ok({"policy", "set", "migration.timeout", "1s"});
  pair.site.until("it goes back", [&] { return contains(pair.events(), "goes on where it was"); });
  pair.site.ok({"policy", "set", "migration.timeout", "30m"});
}

// The target comes back with its half of the move on its disk, long after the source has gone on.
void lose_target(HostPair& pair) {
  Proxy& proxy = hold_in(pair, "sending", Moment::after);
  pair.site.lab("lab_stop", {pair.target->name, "KILL"});
  REQUIRE(pair.task("/move/step") == "sending");
  proxy.cut();
  give_up_soon(pair);
  pair.site.until("it runs again", [&] { return pair.task("/move") == "null"; });
  pair.site.start_agent(pair.target->name);
}

void cut_transfer(HostPair& pair, bool for_good) {
  Proxy& proxy = hold_in(pair, "sending");
  REQUIRE(pair.task("/move/step") == "sending");
  proxy.set_down(for_good);
  proxy.cut();
  if (for_good) give_up_soon(pair);
  proxy.set_down(false);
}

void kill_coordinator(HostPair& pair) {
  Proxy& proxy = hold_in(pair, "restoring", Moment::after);
  REQUIRE(pair.task("/move/step") == "restoring");
  pair.site.lab("lab_stop", {"coordinator", "KILL"});
  proxy.release();
  pair.site.start_coordinator();
}

struct Fault {
  std::string name;
  std::function<void(HostPair&)> strike;
  std::optional<bool> moves;  ///< Absent if either host may end up with it.
};

std::vector<Fault> faults(bool checkpoints) {
  std::vector<Fault> all{{"nothing breaks", &HostPair::begin_move, true}};
  if (checkpoints) {
    all.push_back({"the transfer is cut once", [](HostPair& pair) { cut_transfer(pair, false); }, true});
    all.push_back({"the transfer is cut for good", [](HostPair& pair) { cut_transfer(pair, true); }, false});
  }
  const auto add_kill = [&](const char* step, Victim victim, Moment moment, std::string_view when) {
    all.push_back(
        {fmt::format("the {} dies in {}{}", victim == Victim::source ? "source" : "target", step, when),
         [=](HostPair& pair) { kill_in(pair, step, victim, moment); }});
  };
  for (const char* step : {"expecting", "saving", "sending", "restoring"})
    for (const Victim victim : {Victim::source, Victim::target}) add_kill(step, victim, Moment::before, "");
  for (const auto& [step, victim] : {std::pair{"saving", Victim::source}, {"restoring", Victim::target}}) {
    add_kill(step, victim, Moment::during, ", while its engine works");
    add_kill(step, victim, Moment::after, ", once its engine is done");
  }
  all.push_back({"the coordinator dies in restoring", kill_coordinator, true});
  all.push_back({"the target stays away", lose_target, false});
  return all;
}

bool is_chosen(const std::string& name, const Words& usual) {
  if (const char* text = std::getenv("WATTLE_TEST_FAULT")) return contains(name, text);
  return std::getenv("WATTLE_TEST_ALL") != nullptr ||
         std::find(usual.begin(), usual.end(), name) != usual.end();
}

// One job lives through fault after fault, until one bars it from the other host.
void try_faults(HostPair& pair, const Words& usual) {
  for (const Fault& fault : faults(pair.checkpoints())) {
    if (!is_chosen(fault.name, usual)) continue;
    INFO(fault.name);
    const Time start = platform::now();
    pair.start_counting();
    fault.strike(pair);
    const bool has_moved = pair.settle();
    if (fault.moves) CHECK_MESSAGE(has_moved == *fault.moves, pair.events());
    if (!has_moved) pair.finish_counting();
    std::cout << fmt::format("{}: one copy, on the {} ({})\n", fault.name, has_moved ? "target" : "source",
                             rounded(platform::now() - start))
              << std::flush;
  }
  pair.finish_counting();
}

void try_open_connection(HostPair& pair) {
  pair.start_counting(R"(
    sleep 1000 | nc -l -p 7000 &
    until grep -qs ' 0A ' /proc/net/tcp /proc/net/tcp6; do sleep 0.1; done
    sleep 1000 | nc 127.0.0.1 7000 &
    until grep -q ' 01 ' /proc/net/tcp; do sleep 0.1; done)");
  const std::string attempt = pair.task("/attempt");
  pair.begin_move();
  CHECK(!pair.settle());
  CHECK(pair.task("/attempt") == attempt);
  const std::string events = pair.events();
  CHECK_MESSAGE(contains(events, "stays where it is"), events);
  CHECK_MESSAGE(contains(events, "TCP connection"), events);
  pair.finish_counting();
  std::cout << "it has an open connection: it stays\n" << std::flush;
}

std::unique_ptr<Site> site_with_coordinator() {
  auto site = Site::open_bare();
  if (site) site->start_coordinator();
  return site;
}

TEST_CASE("restart: a task is stopped on one Podman and started on another") {
  const auto site = site_with_coordinator();
  if (!site) return;
  HostPair pair(*site, "restart", site->start_engine("a"), site->start_engine("b"));
  try_faults(pair, {"nothing breaks", "the source dies in saving, while its engine works",
                    "the target dies in restoring, while its engine works", "the target stays away"});

  for (const char* host : {"a", "b"}) site->lab("lab_stop", {host});
  CHECK(site->wattle({"logs", "1"}).out == site->read("shared/1"));
  CHECK(site->job("1", "/exit_code") == "7");
  CHECK(std::stod(site->job("1", "/energy_joules")) > 0);
}

// These need what only the guest of scripts/test-guest has: a kernel that CRIU works on, and Docker.

TEST_CASE("checkpoint: a task goes on in another Podman from where it was" * doctest::skip()) {
  const auto site = site_with_coordinator();
  REQUIRE(site);
  HostPair pair(*site, "checkpoint", site->start_engine("a"), site->start_engine("b"));
  try_faults(pair, {"nothing breaks", "the transfer is cut once",
                    "the source dies in saving, while its engine works"});
  if (is_chosen("it has an open connection", {})) try_open_connection(pair);
}

TEST_CASE("docker: a task is stopped by one agent and started by another" * doctest::skip()) {
  const auto site = site_with_coordinator();
  REQUIRE(site);
  HostPair pair(*site, "restart", {"/run/docker.sock", "hosta.slice"}, {"/run/docker.sock", "hostb.slice"});
  try_faults(pair, {"nothing breaks"});
}

}  // namespace
}  // namespace wattle::test
