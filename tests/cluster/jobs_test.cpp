#include "tests/cluster/site.hpp"

namespace wattle::test {
namespace {

void check_run(const Site& site) {
  const auto ran = site.wattle(site.run("echo \"$A\"; echo problem >&2; exit 3", {"-e", "A=[x, y] $(z)"}));
  CHECK(ran.code == 3);
  CHECK(ran.out == "[x, y] $(z)\n");
  CHECK(contains(ran.err, "problem\n"));
  CHECK(site.wattle({"wait", "1"}).code == 3);

  const auto large = site.wattle(site.run("head -c 3000000 /dev/zero"));
  CHECK(large.code == 0);
  CHECK(large.out.size() == 3'000'000);
}

void check_refusals(const Site& site) {
  const auto too_wide = site.wattle({"run", "--cpus", "64", "localhost/wattle-demo"});
  CHECK(too_wide.code == 2);
  CHECK(contains(too_wide.err, "can never run"));

  const auto forbidden = site.wattle(site.run("true", {"-v", "/etc:/host-etc"}));
  CHECK(forbidden.code == 2);
  CHECK(contains(forbidden.err, "[allow]"));

  // The coordinator cannot see where a link leads, but the host can.
  std::filesystem::create_directory_symlink("/etc", site.shared() / "link");
  const auto linked = site.wattle(site.run("true", {"-v", site.shared() / "link:/host-etc"}));
  CHECK(linked.code == 125);
  CHECK(contains(linked.err, "on a: this host does not allow"));
}

void check_job_file(const Site& site) {
  const std::string id = site.ok({"submit", site.folder.write("job.toml", R"(
[[task]]
name = "part"
count = 2
image = "localhost/wattle-demo"
command = ["sh", "-c", "burn 0.5 >/dev/null; echo I am $WATTLE_INDEX"]
cores = 0.1
memory = "32MiB"
)")});
  site.ok({"wait", id});
  CHECK(site.ok({"logs", id}) == "part[0] | I am 0\npart[1] | I am 1");
  CHECK(site.ok({"logs", id, "--task", "part[1]"}) == "I am 1");
  CHECK(std::stod(site.job(id, "/energy_joules")) > 0);
  CHECK(site.job(id, "/energy_source") != "null");
}

void check_cancel(const Site& site) {
  const std::string id = site.ok(site.run("trap exit TERM; echo ready; sleep 600 & wait", {"--detach"}));
  site.until("the log of a running job can be read", [&] { return site.ok({"logs", id}) == "ready"; });
  CHECK(site.wattle({"wait", id, "--timeout", "100ms"}).code == 1);
  CHECK(site.wattle({"host", "remove", "a"}).code == 1);
  site.ok({"cancel", id});
  CHECK(site.wattle({"wait", id}).code != 0);
  CHECK(site.job(id) == "cancelled");
}

void check_drain(const Site& site) {
  site.ok({"host", "drain", "a"});
  const std::string id = site.ok(site.run("true", {"--detach"}));
  CHECK(contains(site.ok({"explain", id}), "drained"));
  site.ok({"host", "resume", "a"});
  site.ok({"wait", id});
  CHECK(contains(site.ok({"events", "--host", "a"}), "host.drained"));
}

void check_history(const Site& site) {
  const std::string file = site.folder / "history.json";
  site.ok({"history", "--output", file});
  CHECK_FALSE(contains(site.read("history.json"), "localhost/"));
  CHECK(site.field({"history"}, "/hosts/0/name") == "a");
  CHECK(site.field({"history"}, "/jobs/0/tasks/0/state") == "done");
  // Of the six jobs that were accepted, one never started, and one has two tasks.
  CHECK(site.field({"simulate", file}, "/jobs") == "5");
  CHECK(site.field({"simulate", file}, "/tasks") == "6");
}

TEST_CASE("a day's commands on one host") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  site->add_host("a");
  for (const auto check :
       {check_run, check_refusals, check_job_file, check_cancel, check_drain, check_history})
    check(*site);
  CHECK(site->field({"jobs"}, "/0/state") == "failed");
  site->until("no container is left", [&] {
    return site->lab("lab_podman", {"ps", "--all", "--quiet"}).empty();
  });
}

}  // namespace
}  // namespace wattle::test
