#include "tests/agent_daemon/rig.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/log_frames.hpp"
#include "platform/transport/token.hpp"

namespace wattle::test {
namespace {

using platform::now;

constexpr Duration patience = 3min;

}  // namespace

Child::Child(const Words& argv, const std::filesystem::path& log) {
  Words words = argv;
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  const int code = posix_spawnp(&pid_, pointers[0], &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  REQUIRE_MESSAGE(code == 0, "cannot run ", argv[0]);
}

void Child::signal(int number) const {
  if (pid_ > 0) ::kill(pid_, number);
}

int Child::end(int number) {
  if (pid_ <= 0) return -1;
  signal(number);
  int status = 0;
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

platform::Exit run_program(const Words& argv) {
  return must(platform::run({.argv = argv, .deadline = patience, .most_output = 1_MiB}));
}

std::uint16_t free_port() {
  const platform::Fd socket(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

AgentRig::AgentRig(const TestEngine& engine, const std::string& more_config, Cluster cluster)
    : engine_(engine),
      cluster_(cluster),
      server_(must(platform::Server::listen({"127.0.0.1", 0}, keys_, [](const auto&) { return true; }))) {
  const platform::JoinToken token{
      {"127.0.0.1", server_.port()}, keys_.public_key, "host", platform::KeyPair::generate()};
  must(platform::write_private_file(folder / "token", to_text(token)));
  const std::string confinement =
      engine.cgroup_parent.empty() ? "" : fmt::format("cgroup_parent = '{}'", engine.cgroup_parent);
  folder.write("agent.toml", fmt::format(R"(
state_dir = "state"
metrics = "127.0.0.1:{}"
{}
[cluster]
{}
[host]
cores = {}
memory = "1GiB"
{}
[engine]
socket = '{}'
network = "none"
)",
                                         metrics_port_, more_config,
                                         cluster == Cluster::joined ? "token_file = 'token'" : "",
                                         core_count(host_cores), confinement, engine.socket));
  start_agent();
}

AgentRig::~AgentRig() {
  if (agent) {
    agent->signal(SIGCONT);
    agent->end(SIGTERM);
  }
  for (const std::string& container : containers_) {
    for (const Words& verb : {Words{"kill", container}, Words{"rm", "--force", container}}) {
      Words command = engine_.command;
      command.insert(command.end(), verb.begin(), verb.end());
      (void)platform::run({.argv = command, .deadline = patience});
    }
  }
}

Words AgentRig::agent_command() const { return {engine_.agent, "--config", folder / "agent.toml"}; }

void AgentRig::start_agent(const Words& arguments) {
  const std::uint64_t last_boot = report ? report->stamp.boot : 0;
  Words command = agent_command();
  command.insert(command.end(), arguments.begin(), arguments.end());
  agent.emplace(command, folder / "agent.log");
  if (cluster_ == Cluster::none)
    return until("the agent reaches its engine", [&] { return contains(metrics(), "\nwattle_engine_up 1"); });
  until("the agent is ready",
        [&] { return report && report->stamp.boot > last_boot && report->not_ready.empty(); });
}

platform::Exit AgentRig::run_agent(const Words& arguments) {
  Words command = agent_command();
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_program(command);
}

TaskSpec AgentRig::task(const Words& command) {
  return {.name = "main", .image = test_image, .command = command, .cores = 0.4_cores, .memory = 64_MiB};
}

AttemptId AgentRig::assign(TaskSpec task) {
  const AttemptId attempt{static_cast<std::uint64_t>(now().time_since_epoch().count()) + containers_.size()};
  containers_.push_back(name(attempt));
  orders.run.push_back({.attempt = attempt,
                        .task = {JobId{containers_.size()}, 0},
                        .submitted = now(),
                        .job_name = "test",
                        .spec = std::make_shared<const TaskSpec>(std::move(task)),
                        .env = {{"WATTLE_INDEX", "0"}}});
  return attempt;
}

void AgentRig::answer(const platform::Route& route, const HostReport& latest) {
  report = latest;
  if (is_away) return;
  std::erase_if(orders.run, [&](const Assignment& assignment) {
    const auto known = status(assignment.attempt);
    return known && known->phase >= AttemptPhase::running;
  });
  orders.stamp = {.epoch = 1, .boot = latest.stamp.boot, .generation = ++generation_};
  server_.send(route, orders);
}

void AgentRig::answer(const platform::Route& route, const platform::Enrol& /*enrol*/) {
  server_.send(route, platform::Enrolled{});
}

void AgentRig::answer(const platform::Route& route, const platform::LogChunk& chunk) {
  std::string& log = logs_[chunk.attempt];
  if (chunk.offset == log.size()) log += chunk.bytes;
  server_.send(route, platform::LogAck{chunk.attempt, log.size()});
}

void AgentRig::serve(Time until) {
  auto watches = server_.watches();
  platform::poll(watches, until);
  for (const platform::Received& received : server_.receive())
    std::visit([&](const auto& message) { this->answer(received.route, message); }, received.message);
}

void AgentRig::serve_for(Duration span) {
  for (const Time end = now() + span; now() < end;) serve(end);
}

void AgentRig::until(std::string_view what, const std::function<bool()>& holds) {
  for (const Time deadline = now() + patience; !holds(); serve_for(100ms))
    if (now() > deadline) FAIL("gave up waiting until ", what, "; the agent said:\n", agent_log());
}

AttemptStatus AgentRig::until_phase(AttemptId attempt, AttemptPhase phase) {
  until("the attempt reaches its phase", [&] { return status(attempt) && status(attempt)->phase >= phase; });
  REQUIRE_MESSAGE(status(attempt)->phase == phase, agent_log());
  return *status(attempt);
}

std::string AgentRig::rehearse() {
  orders.rehearsal = {.id = ++requests_, .expires = now() + patience};
  until("the host answers", [&] { return report->rehearsal && report->rehearsal->request == requests_; });
  return fmt::format("{}", fmt::join(report->rehearsal->objections, "; "));
}

std::string AgentRig::until_it_objects() {
  until("the host objects", [&] { return report->shutdown && !report->shutdown->objections.empty(); });
  return fmt::format("{}", fmt::join(report->shutdown->objections, "; "));
}

std::string AgentRig::ask_to_shut_down(bool sleep, const std::string& wake_mac) {
  orders.shutdown = {.id = ++requests_, .expires = now() + patience, .sleep = sleep, .wake_mac = wake_mac};
  until("the host answers", [&] { return report->shutdown && report->shutdown->request == requests_; });
  return fmt::format("{}", fmt::join(report->shutdown->objections, "; "));
}

std::optional<AttemptStatus> AgentRig::status(AttemptId attempt) const {
  const auto found = std::find_if(report->attempts.begin(), report->attempts.end(),
                                  [&](const AttemptStatus& other) { return other.attempt == attempt; });
  return found == report->attempts.end() ? std::nullopt : std::optional(*found);
}

std::string AgentRig::output(AttemptId attempt) const {
  std::string text;
  if (const auto log = logs_.find(attempt); log != logs_.end())
    for (const auto& frame : must(platform::LogFrameDecoder().feed(log->second))) text += frame.bytes;
  return text;
}

std::string AgentRig::metrics() const {
  return run_program({"busybox", "wget", "-Y", "off", "-qO-",
                      fmt::format("http://127.0.0.1:{}/metrics", metrics_port_)})
      .out;
}

std::string AgentRig::agent_log() const { return platform::read_file(folder / "agent.log").value_or(""); }

std::string AgentRig::engine(const Words& arguments) const {
  Words command = engine_.command;
  command.insert(command.end(), arguments.begin(), arguments.end());
  const auto exit = run_program(command);
  REQUIRE_MESSAGE(exit.succeeded(), exit.err);
  return exit.out.substr(0, exit.out.find_last_not_of('\n') + 1);
}

void AgentRig::run_foreign(const std::string& name, const std::string& cgroup_parent) {
  containers_.push_back(name);
  Words command{"run", "--detach", "--network=none", "--name=" + name, "--cpus=0.2"};
  if (!cgroup_parent.empty()) command.push_back("--cgroup-parent=" + cgroup_parent);
  command.insert(command.end(), {test_image, "burn", "1000"});
  engine(command);
}

void AgentRig::run_script(const std::string& name, const Words& flags, const std::string& script) {
  containers_.push_back(name);
  Words command{"run", "--detach", "--network=none", "--name=" + name};
  if (!engine_.cgroup_parent.empty()) command.push_back("--cgroup-parent=" + engine_.cgroup_parent);
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {test_image, "sh", "-c", script});
  engine(command);
}

}  // namespace wattle::test
