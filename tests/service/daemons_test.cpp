// The real daemons, with the test as their service manager. scripts/test-machines has the real one.

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "platform/clock.hpp"
#include "platform/fd.hpp"
#include "platform/files.hpp"
#include "platform/poll.hpp"
#include "platform/process.hpp"
#include "platform/spawn.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/weights.hpp"

namespace wattle::test {
namespace {

using Words = std::vector<std::string>;

class Managed {
 public:
  /// `base` is in each configuration that it gets.
  Managed(const std::string& program, std::string base) : base_(std::move(base)) {
    command_ = {build_dir() / "bin" / program, "--config", folder / "config.toml", "--state-dir",
                folder / "state"};
    if (program == "wattle-coordinator") command_.insert(command_.end(), {"--socket", folder / "control"});
    configure("");
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder / "notify").native().copy(address.sun_path, sizeof address.sun_path - 1);
    REQUIRE(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    const platform::Fd log(::open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    REQUIRE(platform::spawn(command_, {{"NOTIFY_SOCKET", folder / "notify"}, {"WATCHDOG_USEC", "150000"}},
                            {.out = log.get(), .err = log.get()}, pid_) == 0);
    await("READY=1");
  }
  Managed(const Managed&) = delete;
  ~Managed() {
    if (pid_ != 0) end(SIGKILL);
  }

  void configure(const std::string& toml) const { folder.write("config.toml", base_ + toml); }
  void signal(int number) const { ::kill(pid_, number); }
  int end(int number) {
    signal(number);
    int status = 0;
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    return platform::exit_code_of(status);
  }

  /// Empty if there is none by then.
  [[nodiscard]] std::string next_message(Duration patience) const {
    platform::Watch watch{.fd = socket_.get()};
    platform::poll({&watch, 1}, platform::now() + patience);
    std::string message(4096, '\0');
    message.resize(std::max<ssize_t>(0, ::recv(socket_.get(), message.data(), message.size(), MSG_DONTWAIT)));
    return message;
  }

  void await(std::string_view start) const {
    for (const Time deadline = platform::now() + 2min; platform::now() < deadline;)
      if (next_message(1s).starts_with(start)) return;
    FAIL("it never said ", start, ": ", log());
  }

  /// Returns what it logs meanwhile.
  [[nodiscard]] std::string reload(const std::string& toml) const {
    const std::size_t before = log().size();
    configure(toml);
    signal(SIGHUP);
    await("RELOADING=1");
    await("READY=1");
    return log().substr(before);
  }

  [[nodiscard]] platform::Exit check(const std::string& toml) const {
    configure(toml);
    Words command = command_;
    command.emplace_back("--check");
    return must(platform::run({.argv = command}));
  }

  [[nodiscard]] platform::Exit wattle(Words words) const {
    words.insert(words.begin(), {build_dir() / "bin/wattle", "--socket", folder / "control"});
    return must(platform::run({.argv = words}));
  }

  [[nodiscard]] std::string log() const { return must(platform::read_file(folder / "log")); }

  TempDir folder;

 private:
  std::string base_;
  Words command_;
  platform::Fd socket_{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  pid_t pid_ = 0;
};

// It has no engine, and leaves the machine's containers alone.
Managed agent() {
  return {"wattle-agent",
          "ebpf = false\nscaling.advise = true\nengine.socket = 'none'\nmeter.source = 'model'\n"};
}
Managed coordinator() { return {"wattle-coordinator", "listen = '127.0.0.1:0'\n"}; }

TEST_CASE(
    "a daemon is ready with no peer, feeds the watchdog only while its loop turns, and says that it stops") {
  for (const auto start : {agent, coordinator}) {
    Managed daemon = start();
    daemon.await("STATUS=");
    for (int count = 0; count < 3; ++count) daemon.await("WATCHDOG=1");

    // Reading a pipe holds the loop, while every other thread goes on.
    const std::filesystem::path config = daemon.folder / "config.toml";
    std::filesystem::remove(config);
    REQUIRE(::mkfifo(config.c_str(), 0600) == 0);
    daemon.signal(SIGHUP);
    daemon.await("RELOADING=1");
    CHECK(daemon.next_message(400ms).empty());
    std::ofstream(config) << "not TOML";
    daemon.await("WATCHDOG=1");

    daemon.signal(SIGTERM);
    daemon.await("STOPPING=1");
    CHECK(daemon.end(0) == 0);
  }
}

TEST_CASE("a faulty file fails --check, and a reload of it changes nothing") {
  for (const auto start : {agent, coordinator}) {
    const Managed daemon = start();
    CHECK(daemon.check("").code == 0);
    const platform::Exit checked = daemon.check("metrix = 'x'");
    CHECK(checked.code == 2);
    CHECK(contains(checked.err, "metrix"));
    const std::string said = daemon.reload("metrix = 'x'");
    CHECK(contains(said, "the old configuration stays"));
    CHECK(!contains(said, "reloaded"));
  }
  CHECK(agent().check("scaling.weights = 'absent'").code == 2);
  CHECK(coordinator().check("access.submit_group = 'no-such-group'").code == 2);
}

TEST_CASE("the agent reads its weights at each reload, and damaged ones leave the old in force") {
  const Managed daemon = agent();
  std::string bytes = save_weights(*always_taking(0));
  const std::string config =
      fmt::format("scaling.weights = '{}'", daemon.folder.write("ours", bytes).native());
  CHECK(contains(daemon.reload(config), "qmix uses the weights in"));
  bytes.back() ^= 1;
  daemon.folder.write("ours", bytes);
  CHECK(contains(daemon.reload(config), "the old configuration stays"));
}

TEST_CASE("a missing or damaged model keeps a daemon from starting, and a reload from taking effect") {
  const Managed daemon = coordinator();
  const std::string damaged = daemon.folder.write("damaged", "score = cpu +");
  for (const std::string name : {"odts", "evolved", "gnn", "unreal"}) {
    for (const std::string& file : {damaged, damaged + ".absent"}) {
      const std::string config = fmt::format("models.{} = '{}'", name, file);
      const platform::Exit checked = daemon.check(config);
      CHECK(checked.code == 2);
      CHECK_MESSAGE(contains(checked.err, "models." + name), checked.err);
      CHECK(contains(daemon.reload(config), "the old configuration stays"));
      CHECK(contains(daemon.wattle({"status", "--json"}).out, "stays: models." + name));
    }
  }
  daemon.folder.write("damaged", "score = cpu");
  CHECK(contains(daemon.reload(fmt::format("models.evolved = '{}'", damaged)), "reloaded"));
  CHECK(!contains(daemon.wattle({"status", "--json"}).out, "reload failed"));
  CHECK(contains(agent().check(fmt::format("meter.gnn = '{}'", damaged)).err, "meter.gnn"));
}

TEST_CASE("the coordinator reads its series at each reload, and a faulty one leaves the old in force") {
  const Managed daemon = coordinator();
  const auto file = daemon.folder.write("price.csv", "time,EUR/MWh\n2020-01-01,30\n2020-01-02,40\n");
  const std::string config =
      fmt::format("[grid]\nprice = '{}'\ncarbon = '07:00=300,22:00=100'", file.native());
  const std::string first = daemon.reload(config);
  CHECK(contains(first, "from 2020-01-01T00:00:00Z to 2020-01-03T00:00:00Z"));
  CHECK(contains(first, "grid.price has no value for the present"));
  CHECK(contains(first, "grid.carbon follows the daily schedule"));
  CHECK(!contains(first, "grid.carbon has no value"));

  daemon.folder.write("price.csv", "time,EUR/MWh\n2020-01-01,30\n2020-01-02,dear\n");
  CHECK(daemon.check(config).code == 2);
  const std::string second = daemon.reload(config);
  CHECK(contains(second, "the old series stays: grid.price"));
  CHECK(contains(second, "line 3"));
  CHECK(contains(daemon.wattle({"status", "--json"}).out, "the old series stays: grid.price"));

  const Managed started("wattle-coordinator", "listen = '127.0.0.1:0'\n" + config);
  CHECK(contains(started.log(), "it goes on without the series: grid.price"));
}

TEST_CASE("a reload names what it cannot change, each time") {
  const Managed daemon = agent();
  CHECK(!contains(daemon.reload("host.labels.rack = 'a'"), "restart"));
  for (int time = 0; time < 2; ++time)
    CHECK(contains(daemon.reload("history = false\nhost.cores = 1"), "changes to history, [host] wait"));
  CHECK(contains(daemon.reload("[host]\ncgroup_parent = '/x'\ncores = 1\nmemory = '1GiB'"),
                 "configuration stays"));
}

TEST_CASE("the metrics stay where they are if a reload names a port that is taken") {
  const auto listen_on = [](const platform::Fd& socket, std::uint16_t port) -> std::uint16_t {
    sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), 1) != 0) return 0;
    ::getsockname(socket.get(), generic, &size);
    return ntohs(address.sin_port);
  };
  const auto new_socket = [] { return platform::Fd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); };
  const auto setting = [](std::uint16_t port) { return fmt::format("metrics = '127.0.0.1:{}'", port); };
  for (const auto start : {agent, coordinator}) {
    const Managed daemon = start();
    const platform::Fd other = new_socket();
    const std::uint16_t taken = listen_on(other, 0);
    const std::uint16_t first = listen_on(new_socket(), 0);
    REQUIRE(contains(daemon.reload(setting(first)), "reloaded"));
    CHECK(contains(daemon.reload(setting(taken)), std::to_string(taken)));
    CHECK(listen_on(new_socket(), first) == 0);
  }
}

TEST_CASE("a table that a dotted key has begun is refused with that key's line") {
  CHECK(contains(agent().check("[scaling]\npolicy = 'none'").err, "line 2 has begun that table"));
}

TEST_CASE("the coordinator takes up a new address and switch, and keeps a host on whose switch has gone") {
  const Managed daemon = coordinator();
  const Words add{"host", "add", "node", "--switch", "strip", "--allow-power-off", "--json"};
  CHECK(daemon.wattle(add).code == 2);
  CHECK(contains(daemon.reload("advertise = 'head.example:7'\n[[switch]]\nname = 'strip'\non = ['true']"),
                 "reloaded"));
  CHECK(contains(daemon.wattle(add).out, "head.example:7"));
  CHECK(contains(daemon.wattle({"hosts", "--json"}).out, "\"allowed\": true"));

  CHECK(contains(daemon.reload(""), "node may no longer be switched off"));
  CHECK(contains(daemon.wattle({"hosts", "--json"}).out, "\"allowed\": false"));
}

TEST_CASE("a host whose BMC's password is out of reach is no longer switched off") {
  const Managed daemon = coordinator();
  const auto password = daemon.folder.write("password", "secret");
  REQUIRE(daemon
              .wattle({"host", "add", "node", "--ipmi", "bmc.invalid", "--ipmi-user", "u",
                       "--ipmi-password-file", password, "--allow-power-off"})
              .code == 0);
  CHECK(!contains(daemon.reload(""), "no longer"));
  std::filesystem::remove(password);
  CHECK(contains(daemon.reload(""), "node may no longer be switched off"));
  CHECK(contains(daemon.wattle({"hosts", "--json"}).out, "\"allowed\": false"));
}

}  // namespace
}  // namespace wattle::test
