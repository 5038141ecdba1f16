#include "agent/host/engine/namer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "agent/host/engine/podman_ps.hpp"
#include "agent/host/engine/socket_url.hpp"

namespace wattle::agent {
namespace {

// It bounds a request's line, and the memory that its answer takes.
constexpr std::size_t most_ids_at_once = 25;
constexpr Duration longest_delay = 10min;

std::vector<std::filesystem::path> likely_sockets() {
  auto sockets = Engine::usual_sockets();
  for (const char* variable : {"DOCKER_HOST", "CONTAINER_HOST"}) {
    const char* url = std::getenv(variable);
    if (const auto socket = socket_in_url(url != nullptr ? url : ""))
      sockets.emplace(sockets.begin(), *socket);
  }
  return sockets;
}

}  // namespace

Namer::Namer(std::optional<std::filesystem::path> socket, platform::Mailbox& mailbox)
    : socket_(std::move(socket)), worker_(1, mailbox) {}

Namer::~Namer() {
  for (auto& entry : engines_) entry.second.close();
}

void Namer::ask(const SampledContainer& container, Time now) {
  open_[container.who->id] = {
      .who = container.who, .podman = container.group.cpu.find("libpod-") != std::string::npos, .due = now};
  retry(now);
}

std::vector<Engine*> Namer::engines_for(std::optional<std::uint32_t> uid) {
  std::vector<std::filesystem::path> sockets = socket_ ? std::vector{*socket_} : likely_sockets();
  if (!socket_ && uid)
    for (const char* name : {"docker.sock", "podman/podman.sock"})
      sockets.emplace_back(fmt::format("/run/user/{}/{}", *uid, name));
  std::vector<Engine*> engines;
  std::error_code ignored;
  for (const auto& socket : sockets)
    if (socket_ || std::filesystem::is_socket(socket, ignored))
      engines.push_back(&engines_.try_emplace(socket, std::vector{socket}).first->second);
  return engines;
}

void Namer::retry(Time now) {
  if (busy_) return;
  std::erase_if(open_, [](const auto& entry) { return entry.second.who.expired(); });
  Ids ids;
  std::optional<std::uint32_t> uid;
  bool podman = false;
  for (auto& [id, question] : open_) {
    const auto owner = question.who.lock()->uid;
    if (question.due > now || ids.size() == most_ids_at_once || (!ids.empty() && owner != uid)) continue;
    ids.push_back(id);
    uid = owner;
    podman = podman || question.podman;
    question.due = now + question.delay;
    question.delay = std::min(2 * question.delay, longest_delay);
  }
  if (ids.empty()) return;
  busy_ = true;
  // Each user's `podman` sees only that user's containers.
  const bool run_podman = podman && !socket_ && (uid.value_or(0) == ::geteuid() || ::geteuid() == 0);
  worker_.run([ids, engines = engines_for(uid), run_podman] { return inquire(ids, engines, run_podman); },
              [this, now](const Answers& answers) { take(answers, now); });
}

Namer::Answers Namer::inquire(Ids ids, const std::vector<Engine*>& engines, bool run_podman) {
  Answers answers;
  const auto keep = [&](std::vector<ListedContainer>& listed) {
    for (ListedContainer& container : listed)
      if (std::erase(ids, container.id) > 0) answers.containers.push_back(std::move(container));
  };
  for (Engine* engine : engines) {
    if (ids.empty()) break;
    auto listed = engine->list(ids);
    if (listed)
      keep(*listed);
    else
      answers.failure = listed.error().error.cause;
  }
  if (ids.empty() || !run_podman) return answers;
  auto listed = podman_ps(ids);
  if (listed)
    keep(*listed);
  else
    answers.failure = describe(listed.error());
  return answers;
}

void Namer::take(const Answers& answers, Time asked) {
  busy_ = false;
  failure_ = answers.failure;
  for (const ListedContainer& listed : answers.containers) {
    const auto question = open_.extract(listed.id);
    const auto who = question ? question.mapped().who.lock() : nullptr;
    if (!who) continue;
    if (!listed.name.empty()) who->name = listed.name;
    who->image = listed.image;
    who->labels = listed.labels;
  }
  // Those that came while the worker was busy are due, and none that has been asked about is.
  Time newest = asked;
  for (const auto& entry : open_)
    if (entry.second.delay == Question{}.delay) newest = std::max(newest, entry.second.due);
  retry(newest);
}

std::optional<Error> Namer::trouble() const {
  const auto unanswered =
      std::ranges::count_if(open_, [](const auto& entry) { return !entry.second.who.expired(); });
  if (unanswered == 0) return std::nullopt;
  return Error{fmt::format("no engine tells the image and labels of {} container{}", unanswered,
                           unanswered == 1 ? "" : "s"),
               failure_,
               socket_            ? "if another engine runs them, name no socket"
               : ::geteuid() == 0 ? "name its socket with --engine"
                                  : "run this as root, or as a user who may use the engine"};
}

}  // namespace wattle::agent
