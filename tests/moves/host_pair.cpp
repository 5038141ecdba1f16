#include "tests/moves/host_pair.hpp"

#include <fmt/core.h>

#include "platform/http.hpp"

namespace wattle::test {
namespace {

constexpr int own_exit_code = 7;

// Each number goes to its output and to a ledger that outlives it. Two copies at once would write some number
// twice, and so would one that went on from an older state. After a restart it finds its count in the ledger;
// after a checkpoint, only in its memory.
constexpr std::string_view job_file = R"(
name = "count"
[[task]]
name = "main"
image = "localhost/wattle-demo"
command = ["sh", "-c", '''
  {prelude}
  trap stopped=1 TERM
  count={first}
  until test -e /shared/{job}.end; do
    test -z "$stopped" || exit 143
    count=$((count + 1))
    echo $count
    echo $count >>/shared/{job}
    sleep 0.1
  done
  exit {code}''']
cores = 0.4
memory = "64MiB"
mounts = ["{shared}:/shared"]
migrate = "{way}"
)";

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

void check_counts_from_one(const std::string& text) {
  std::string expected;
  for (int count = 1; expected.size() < text.size(); ++count) expected += fmt::format("{}\n", count);
  REQUIRE(text == expected);
}

}  // namespace

MovingHost::MovingHost(const Site& site, std::string host_name, SiteEngine own_engine)
    : name(std::move(host_name)),
      engine(std::move(own_engine)),
      engine_calls(site.folder / (name + ".sock"), engine.socket) {
  site.configure_agent(
      name, {.socket = site.folder / (name + ".sock"), .cgroup_parent = engine.cgroup_parent},
      fmt::format("[migration]\nlisten = '127.0.0.1:{}'\nadvertise = '{}'\n", port, transfers.endpoint()));
  site.invite(name);
  site.start_agent(name);
}

int MovingHost::containers(bool stopped_ones_too) const {
  const auto reply = must(platform::UnixHttpClient().send(
      engine.socket, {.target = stopped_ones_too ? "/containers/json?all=true" : "/containers/json"}));
  REQUIRE_MESSAGE(reply.status == 200, reply.body);
  return occurrences(reply.body, "\"ImageID\"");
}

HostPair::HostPair(Site& own_site, std::string way, const SiteEngine& first, const SiteEngine& second)
    : site(own_site), way_(std::move(way)), first_(site, "a", first), second_(site, "b", second) {
  site.ok({"policy", "set", "migration", "none"});
  site.ok({"policy", "set", "migration.max_per_day", "100"});
  site.ok({"policy", "set", "slot", "500ms"});
  for (const char* host : {"/0", "/1"})
    site.until("the hosts take work",
               [&] { return site.field({"hosts"}, host + std::string("/takes_work")) == "true"; });
}

// After a failure. The agents need their proxies to stop in good order, and the follower must come to an end.
HostPair::~HostPair() {
  if (!follower_.valid()) return;
  for (MovingHost* host : {source, target}) host->engine_calls.release();
  site.wattle({"cancel", std::to_string(job_)});
}

std::string HostPair::events() const { return site.ok({"events", "--job", std::to_string(job_)}); }

void HostPair::until_it_counts() const {
  const std::size_t before = ledger().size();
  site.until("it counts", [&] { return ledger().size() > before + 4; });
}

void HostPair::start_counting(const std::string& prelude) {
  if (follower_.valid()) return;
  const std::string id = std::to_string(++job_);
  moves_ = 0;
  site.folder.write("shared/" + id, "");
  const auto file = site.folder.write(
      "job.toml", fmt::format(job_file, fmt::arg("prelude", prelude), fmt::arg("job", id),
                              fmt::arg("code", own_exit_code),
                              fmt::arg("first", checkpoints() ? "0" : "$(wc -l </shared/" + id + ")"),
                              fmt::arg("shared", site.shared().string()), fmt::arg("way", way_)));
  REQUIRE(site.field({"submit", file}, "/id") == id);
  follower_ = std::async(std::launch::async, [this, id] { return site.wattle({"logs", "-f", id}, 1h); });
  until_it_counts();
  site.until("it is known to run", [&] { return task("/state") == "running"; });
  if (task("/host") != source->name) std::swap(source, target);
}

void HostPair::begin_move() const {
  site.ok({"host", "drain", source->name});
  site.until("the move begins", [&] { return occurrences(events(), "task.moving") > moves_; });
  site.ok({"host", "resume", source->name});
}

bool HostPair::settle() {
  site.until("the move is over", [&] { return task("/move") == "null"; });
  const std::string state = task("/state");
  REQUIRE_MESSAGE(state == "running", task("/reason"), "\n", events());
  until_it_counts();
  check_counts_from_one(ledger());

  const bool has_moved = task("/host") == target->name;
  if (has_moved) std::swap(source, target);
  moves_ += has_moved ? 1 : 0;
  CHECK(task("/moves") == std::to_string(moves_));
  CHECK(source->containers() == 1);
  if (source->engine.socket != target->engine.socket) CHECK(target->containers() == 0);
  return has_moved;
}

void HostPair::finish_counting() {
  if (!follower_.valid()) return;
  const std::string id = std::to_string(job_);
  site.folder.write("shared/" + id + ".end", "");
  CHECK(site.wattle({"wait", id}).code == own_exit_code);
  CHECK(task("/tries") == "1");
  check_counts_from_one(ledger());
  const platform::Exit followed = follower_.get();
  CHECK(followed.out == ledger());
  CHECK_MESSAGE(followed.succeeded(), followed.err);
  CHECK(site.wattle({"logs", id}).out == ledger());

  for (const MovingHost* host : {source, target}) {
    site.until("its containers are removed", [&] { return host->containers(true) == 0; });
    site.until("its files are removed", [&] {
      std::error_code no_folder;
      return std::filesystem::is_empty(site.folder / host->name / "moves/v1", no_folder) || no_folder;
    });
  }
}

}  // namespace wattle::test
