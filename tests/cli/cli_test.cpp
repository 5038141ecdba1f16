// What the command does without a coordinator. The rest is in tests/cluster.

#include <fmt/core.h>

#include "cli/log_printer.hpp"
#include "cli/run_job.hpp"
#include "platform/config/job_file.hpp"
#include "platform/process.hpp"
#include "report/table.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using platform::LogStream;

platform::Exit wattle(std::vector<std::string> words) {
  words.insert(words.begin(), build_dir() / "bin/wattle");
  return must(platform::run({.argv = std::move(words), .env = {{"WATTLE_SOCKET", "/nonexistent/socket"}}}));
}

TEST_CASE("the flags of run become the job that they say") {
  const cli::RunFlags flags{.words = {"example/blender:4", "sh", "-c", "[ -f \"a\" ]\n"},
                            .cpus = "2",
                            .memory = "4g",
                            .deadline = "2h",
                            .migrate = "Restart",
                            .env = {"A=b=c", "PATH", "NOT_SET_ANYWHERE"},
                            .volumes = {"/data:/in:ro"},
                            .ports = {"53:53/udp"}};
  const JobSpec job = must(platform::parse_job(must(cli::job_file_for(flags)), "flags"));
  CHECK(job.name == "blender");
  CHECK(job.due_in == 2h);
  const TaskSpec& task = job.tasks.at(0);
  CHECK(task.command == std::vector<std::string>{"sh", "-c", "[ -f \"a\" ]\n"});
  CHECK(task.cores == 2_cores);
  CHECK(task.memory == 4_GiB);
  CHECK(task.migrate == Migrate::restart);
  CHECK(task.env == Labels{{"A", "b=c"}, {"PATH", std::getenv("PATH")}});
  CHECK(task.mounts == std::vector<Mount>{{"/data", "/in", true}});
  CHECK(task.ports == std::vector<Port>{{53, 53, true}});
}

TEST_CASE("bad usage exits with 2 and names every fault, and no coordinator exits with 1") {
  const auto flags = wattle({"run", "--cpus", "two", "-m", "4 bananas", "image"});
  CHECK(flags.code == 2);
  CHECK(contains(flags.err, "--cpus: "));
  CHECK(contains(flags.err, "--memory: "));
  CHECK(contains(wattle({"run", "--cpus", "2", "--max-cpus", "1", "image"}).err, "wattle: --max-cpus: "));
  CHECK(contains(wattle({"run", "--restart=always", "image"}).err, "--service"));
  CHECK(contains(wattle({"jobs", "--json"}).out, R"({"error":{"what":"no answer)"));
  CHECK(contains(wattle({"jbos"}).err, "did you mean jobs?"));
  for (const auto& words : std::vector<std::vector<std::string>>{{},
                                                                 {"host"},
                                                                 {"run"},
                                                                 {"run", "--nonsense", "image"},
                                                                 {"status", "-1"},
                                                                 {"wait", "x"},
                                                                 {"host", "set", "a"}}) {
    CHECK(wattle(words).code == 2);
  }
  CHECK(wattle({"--version"}).code == 0);
  CHECK(contains(wattle({"host", "add", "--help"}).out, "--ipmi-password-file"));

  // The words after the image are the workload's, so this gets as far as the coordinator.
  const auto alone = wattle({"run", "image", "ls", "--help", "--cpus"});
  CHECK(alone.code == 1);
  CHECK(contains(alone.err, "start wattle-coordinator"));
}

TEST_CASE("check tells a job from each configuration, and lists all faults with their lines") {
  const TempDir folder;
  const auto check = [&](std::string_view text) {
    return wattle({"check", folder.write("file.toml", text)});
  };
  CHECK(contains(check("[[task]]\nimage = \"a\"\n").out, "a valid job file"));
  CHECK(contains(check("[scaling]\npolicy = \"none\"\n").out, "a valid agent configuration"));
  CHECK(contains(check("\xEF\xBB\xBFlisten = \"[::1]:7420\"\r\n").out, "a valid coordinator configuration"));
  CHECK(contains(check("").err, "--as"));

  const auto elsewhere =
      check("[cluster]\ntoken_file = 'absent'\n[power]\nveto_command = ['/nonexistent']\n");
  CHECK(elsewhere.code == 0);
  for (const char* part : {"warning: cluster.token_file: ", "warning: power.veto_command: "})
    CHECK(contains(elsewhere.err, part));
  CHECK(contains(check("[access]\nsubmit_group = 'no-such-group'\n").err, "warning: access.submit_group: "));

  const auto faulty = check("listen = \"nowhere\"\nsockt = \"/a\"\n[logs]\nquota = \"2 hours\"\n");
  CHECK(faulty.code == 2);
  for (const char* part : {"file.toml:1: ", "file.toml:2: ", "socket", "file.toml:4: "})
    CHECK(contains(faulty.err, part));
}

TEST_CASE("check refuses a model that its daemon would, and only warns of one that is not here") {
  const TempDir folder;
  const std::string bad = folder.write("bad", "no model");
  const std::string absent = folder / "absent";
  for (const std::string key : {"models.odts", "models.evolved", "scaling.weights", "meter.gnn"}) {
    const auto check = [&](const std::string& model) {
      return wattle({"check", folder.write("file.toml", fmt::format("{} = '{}'\n", key, model))});
    };
    const auto refused = check(bad);
    CHECK(refused.code == 2);
    CHECK_MESSAGE(contains(refused.err, fmt::format("file.toml: {}: cannot use {}", key, bad)), refused.err);
    const auto elsewhere = check(absent);
    CHECK_MESSAGE((elsewhere.code == 0 && contains(elsewhere.err, "warning: " + key)), elsewhere.err);
  }
}

TEST_CASE("with a key, a report is the cluster's, though no socket is here") {
  CHECK(contains(wattle({"report", "--key", "/nonexistent/key"}).err, "there is no key file"));
}

TEST_CASE("a table keeps its columns, and its cells cannot steer a terminal") {
  report::Table table({{"NAME"}, {"N", report::Align::right}});
  table.add({"café", "10"});
  table.add({"a\nb", "2"});
  const std::string text = table.render();
  CHECK(std::count(text.begin(), text.end(), '\n') == 3);
  CHECK(text.find(" N\n") == text.find("10\n") - text.find('\n') - 2);
}

TEST_CASE("logs reach a pipe untouched, and a terminal as harmless text") {
  const auto printed = [](cli::LogPrinter::Style style, const std::vector<std::string>& pieces) {
    std::string all;
    cli::LogPrinter printer(std::move(style), [&](LogStream, std::string_view text) { all += text; });
    for (const std::string& piece : pieces) printer.print({LogStream::out, piece});
    printer.finish();
    return all;
  };
  CHECK(printed({}, {"\x1b]0;title\a", "\xff"}) == "\x1b]0;title\a\xff");
  CHECK(printed({.tame = {true, true}}, {"\x1b[31mcaf\xC3", "\xA9\x1b[0m\tok\n"}) == "café\tok\n");
  CHECK(printed({.tame = {true, true}}, {"\x1b]0;title\a"}).find_first_of("\x1b\a") == std::string::npos);
  CHECK(printed({.prefix = "a | "}, {"one\ntw", "o"}) == "a | one\na | two\n");
}

}  // namespace
}  // namespace wattle::test
