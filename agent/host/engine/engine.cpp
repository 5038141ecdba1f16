#include "agent/host/engine/engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <thread>

#include "agent/host/engine/engine_json.hpp"

namespace wattle::agent {
namespace {

using platform::url_escape;

// Giving up on a call that changes something leaves its result unknown, so those get a long time.
constexpr Duration change_patience = 10min;
constexpr Duration stream_patience = 24h;
constexpr Duration exec_patience = 20s;
constexpr std::string_view libpod = "/v4.0.0/libpod";
constexpr std::size_t most_line_length = 1 << 20;

tl::unexpected<EngineError> failure(int status, Error error) {
  return tl::unexpected(EngineError{std::move(error), status});
}

// A reply that cannot be read tells as little as none.
template <class T>
EngineResult<T> understood(Result<T> result) {
  if (!result) return failure(0, result.error());
  return std::move(*result);
}

EngineResult<> outcome_of(const EngineResult<std::string>& reply) {
  if (!reply) return tl::unexpected(reply.error());
  return {};
}

StreamReader by_lines(std::function<void(std::string_view)> each) {
  return [each = std::move(each), pending = std::string()](std::string_view bytes) mutable {
    pending += bytes;
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos; pending.erase(0, end + 1))
      each(std::string_view(pending).substr(0, end));
    return pending.size() <= most_line_length;
  };
}

// With no tag, Docker pulls every tag of the image.
std::string pull_query(const std::string& image) {
  std::size_t split = image.find('@');
  if (split == std::string::npos) split = image.find(':', image.rfind('/') + 1);
  const std::string tag = split == std::string::npos ? "latest" : image.substr(split + 1);
  std::string name = image.substr(0, split);
  name = name.substr(0, name.find(':', name.rfind('/') + 1));  // A tag beside a digest means nothing.
  return "fromImage=" + url_escape(name) + "&tag=" + url_escape(tag);
}

// Podman asks the package manager before it answers /version, which takes seconds on a host that is booting.
Result<std::string> version_prefix(platform::UnixHttpClient& http, const std::filesystem::path& socket,
                                   bool& is_podman) {
  auto reply = http.send(socket, {.target = "/_ping"});
  is_podman = reply && reply->headers.contains("libpod-api-version");
  if (is_podman) return engine_json::version_prefix_up_to(reply->headers["api-version"]);
  if (reply) reply = http.send(socket, {.target = "/version"});
  return reply ? engine_json::version_prefix(reply->body) : fail(reply.error().cause);
}

std::string path_of(const std::string& container) { return "/containers/" + url_escape(container); }
std::string libpod_path_of(const std::string& container) { return std::string(libpod) + path_of(container); }

}  // namespace

std::vector<std::filesystem::path> Engine::usual_sockets() {
  std::vector<std::filesystem::path> sockets{"/var/run/docker.sock", "/run/podman/podman.sock"};
  if (const char* folder = std::getenv("XDG_RUNTIME_DIR")) {
    sockets.push_back(std::filesystem::path(folder) / "docker.sock");
    sockets.push_back(std::filesystem::path(folder) / "podman/podman.sock");
  }
  return sockets;
}

EngineResult<Engine::Endpoint> Engine::endpoint() {
  std::unique_lock lock(mutex_);
  if (endpoint_) return *endpoint_;
  const auto sockets = sockets_;
  lock.unlock();

  std::string causes;
  for (const auto& socket : sockets) {
    bool is_podman = false;
    const auto prefix = version_prefix(http_, socket, is_podman);
    if (prefix) {
      lock.lock();
      sockets_ = {socket};
      return endpoint_.emplace(Endpoint{socket, *prefix, is_podman});
    }
    causes += fmt::format("{}{} ({})", causes.empty() ? "" : ", ", socket.string(), prefix.error().what);
  }
  return failure(
      0, {"no container engine answers", causes, "start Docker or podman.socket, or set [engine] socket"});
}

EngineResult<platform::HttpReply> Engine::exchange(const std::string& what, platform::HttpRequest request) {
  const auto at = endpoint();
  if (!at) return tl::unexpected(at.error());
  if (!request.target.starts_with(libpod)) request.target = at->version_prefix + request.target;
  auto reply = http_.send(at->socket, request);
  if (!reply || reply->status == 400) {
    // The engine may have been replaced by one that speaks other versions.
    const std::lock_guard lock(mutex_);
    endpoint_.reset();
    podman_.reset();
  }
  if (!reply) return failure(0, {what, describe(reply.error())});
  if (reply->status >= 400) return failure(reply->status, {what, engine_json::error_message(reply->body)});
  return std::move(*reply);
}

EngineResult<std::string> Engine::call(const std::string& what, platform::HttpRequest request) {
  return exchange(what, std::move(request)).map([](platform::HttpReply reply) {
    return std::move(reply.body);
  });
}

EngineResult<std::vector<ListedContainer>> Engine::list(const std::vector<std::string>& ids) {
  std::string target = "/containers/json?all=1";
  if (!ids.empty())
    target += "&filters=" + url_escape(fmt::format(R"({{"id":["{}"]}})", fmt::join(ids, R"(",")")));
  return call("cannot list the containers", {.target = target}).and_then([](const std::string& body) {
    return understood(engine_json::listing(body));
  });
}

EngineResult<ContainerDetails> Engine::inspect(const std::string& container) {
  return call("cannot inspect " + container, {.target = path_of(container) + "/json"})
      .and_then([](const std::string& body) { return understood(engine_json::details(body)); });
}

EngineResult<> Engine::create(const ContainerRequest& request) {
  // Before version 5.4, Podman's Docker API has no way to ask for a GPU, and drops the wish without a word.
  if (!request.gpus.empty()) {
    const auto at = endpoint();
    if (!at) return tl::unexpected(at.error());
    if (at->is_podman) {
      if (const auto held = image(request.task.image); !held) return tl::unexpected(held.error());
      const platform::HttpRequest native{.method = "POST",
                                         .target = fmt::format("{}/containers/create", libpod),
                                         .json = engine_json::podman_create_body(request),
                                         .patience = change_patience};
      return outcome_of(call("cannot create the container", native));
    }
  }
  return outcome_of(
      call("cannot create the container", {.method = "POST",
                                           .target = "/containers/create?name=" + url_escape(request.name),
                                           .json = engine_json::create_body(request),
                                           .patience = change_patience}));
}

EngineResult<ImageDetails> Engine::image(const std::string& name) {
  return call("cannot inspect the image " + name, {.target = "/images/" + url_escape(name) + "/json"})
      .and_then([](const std::string& body) { return understood(engine_json::image(body)); });
}

EngineResult<std::string> Engine::archive(const std::string& container, const std::string& path) {
  return call("cannot read " + path, {.target = path_of(container) + "/archive?path=" + url_escape(path)});
}

EngineResult<std::vector<std::string>> Engine::images() {
  return call("cannot list the images", {.target = "/images/json"}).and_then([](const std::string& body) {
    return understood(engine_json::image_names(body));
  });
}

EngineResult<> Engine::pull(const std::string& image, const std::string& auth) {
  const std::string what = "cannot pull " + image;
  std::optional<std::string> reported;
  const auto progress = [&](std::string_view line) {
    if (!reported) reported = engine_json::pull_failure(line);
  };
  const auto reply = call(what, {.method = "POST",
                                 .target = "/images/create?" + pull_query(image),
                                 .patience = change_patience,
                                 .stream = by_lines(progress),
                                 .headers = auth.empty() ? Labels{} : Labels{{"X-Registry-Auth", auth}}});
  if (reported) return failure(500, {what, *reported});
  return outcome_of(reply);
}

EngineResult<> Engine::start(const std::string& container) {
  return outcome_of(
      call("cannot start the container",
           {.method = "POST", .target = path_of(container) + "/start", .patience = change_patience}));
}

EngineResult<bool> Engine::stop(const std::string& container, Duration grace) {
  return exchange("cannot stop " + container,
                  {.method = "POST",
                   .target = fmt::format("{}/stop?t={}", path_of(container), grace / 1s),
                   .patience = grace + change_patience})
      .map([](const platform::HttpReply& reply) { return reply.status != 304; });
}

EngineResult<> Engine::remove(const std::string& container) {
  return outcome_of(
      call("cannot remove " + container,
           {.method = "DELETE", .target = path_of(container) + "?force=1&v=1", .patience = change_patience}));
}

EngineResult<> Engine::remove_unless_running(const std::string& container) {
  return outcome_of(
      call("cannot remove " + container,
           {.method = "DELETE", .target = path_of(container) + "?v=1", .patience = change_patience}));
}

EngineResult<StartedExec> Engine::exec(const std::string& container, const ExecCommand& command) {
  const std::string what = "cannot run the command";
  const auto at = endpoint();
  if (!at) return tl::unexpected(at.error());
  auto id = call(what, {.method = "POST",
                        .target = path_of(container) + "/exec",
                        .json = engine_json::exec_body(command)})
                .and_then([](const std::string& body) { return understood(engine_json::created_id(body)); });
  if (!id) return tl::unexpected(id.error());
  auto stream = platform::post_and_take_over(
      at->socket, fmt::format("{}/exec/{}/start", at->version_prefix, url_escape(*id)),
      fmt::format(R"({{"Detach":false,"Tty":{}}})", command.terminal), exec_patience);
  if (!stream) return failure(0, {what, describe(stream.error())});
  if (stream->status >= 400)
    return failure(stream->status, {what, engine_json::error_message(stream->early)});
  return StartedExec{std::move(*id), std::move(*stream)};
}

EngineResult<> Engine::resize_exec(const std::string& id, int rows, int columns) {
  return outcome_of(call(
      "cannot resize the terminal",
      {.method = "POST", .target = fmt::format("/exec/{}/resize?h={}&w={}", url_escape(id), rows, columns)}));
}

EngineResult<int> Engine::exec_exit_code(const std::string& id) {
  const std::string what = "cannot learn how the command ended";
  for (Duration pause = 5ms; pause < exec_patience / 4; pause *= 2) {
    const auto reply = call(what, {.target = fmt::format("/exec/{}/json", url_escape(id))});
    if (!reply) return tl::unexpected(reply.error());
    if (const std::optional<int> code = engine_json::exec_exit_code(*reply)) return *code;
    std::this_thread::sleep_for(pause);
  }
  return failure(0, {what, "it has closed its output, but still runs"});
}

EngineResult<PodmanInfo> Engine::podman_info() {
  std::unique_lock lock(mutex_);
  if (podman_) return *podman_;
  lock.unlock();
  auto info =
      call("cannot ask Podman about itself",
           {.target = std::string(libpod) + "/info", .patience = change_patience})
          .and_then([](const std::string& body) { return understood(engine_json::podman_info(body)); });
  lock.lock();
  if (info) podman_ = *info;
  return info;
}

EngineResult<CheckpointState> Engine::checkpoint_state(const std::string& container) {
  return call("cannot inspect " + container, {.target = libpod_path_of(container) + "/json"})
      .and_then([](const std::string& body) { return understood(engine_json::checkpoint_state(body)); });
}

// Nothing comes until the whole memory has been written twice.
EngineResult<> Engine::checkpoint(const std::string& container, const StreamReader& reader) {
  return outcome_of(call("cannot make a checkpoint",
                         {.method = "POST",
                          .target = libpod_path_of(container) + "/checkpoint?export=true&fileLocks=true",
                          .patience = stream_patience,
                          .stream = reader}));
}

EngineResult<> Engine::restore_in_place(const std::string& container) {
  return outcome_of(
      call("cannot restore it", {.method = "POST",
                                 .target = libpod_path_of(container) + "/restore?fileLocks=true",
                                 .patience = stream_patience}));
}

// Its old address may be another container's here.
EngineResult<> Engine::restore(Bytes size, std::function<std::string_view()> next) {
  const char* query = "/restore?import=true&fileLocks=true&ignoreStaticIP=true&ignoreStaticMAC=true";
  return outcome_of(call("cannot restore it", {.method = "POST",
                                               .target = libpod_path_of("import") + query,
                                               .patience = stream_patience,
                                               .upload = std::move(next),
                                               .upload_size = size}));
}

EngineResult<> Engine::logs(const std::string& container, bool follow, const StreamReader& reader) {
  return outcome_of(
      call("cannot read the output of " + container,
           {.target = fmt::format("{}/logs?stdout=1&stderr=1&follow={:d}", path_of(container), follow),
            .patience = follow ? stream_patience : change_patience,
            .stream = reader}));
}

EngineResult<> Engine::events(const std::function<void(const std::string& name)>& changed,
                              const std::function<void()>& images_changed) {
  const auto event = [&](std::string_view line) {
    if (const auto name = engine_json::changed_container(line)) changed(*name);
    if (images_changed && engine_json::changes_images(line)) images_changed();
  };
  return outcome_of(call("cannot follow the engine's events",
                         {.target = "/events?filters=" + url_escape(R"({"type":["container","image"]})"),
                          .patience = stream_patience,
                          .stream = by_lines(event)}));
}

}  // namespace wattle::agent
