#include "tests/agent_daemon/fake_engine.hpp"

#include <httplib.h>
#include <nlohmann/json.hpp>

#include <thread>

#include "platform/clock.hpp"
#include "platform/poll.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using httplib::Request;
using httplib::Response;
using nlohmann::json;

void reply(Response& response, int status, const json& body) {
  response.status = status;
  response.set_content(body.dump(), "application/json");
}

void refuse(Response& response, int status, const std::string& message) {
  reply(response, status, {{"message", message}});
}

// Chunks have nothing to do with lines or frames.
void stream(Response& response, const std::string& bytes) {
  response.status = 200;
  response.set_chunked_content_provider(
      "application/octet-stream", [bytes](std::size_t offset, httplib::DataSink& sink) {
        const std::size_t size = std::min(offset / 8 + 5, bytes.size() - offset);
        if (size > 0) return sink.write(bytes.data() + offset, size);
        sink.done();
        return true;
      });
}

void break_connection(Response& response) {
  response.status = 200;
  response.set_chunked_content_provider("application/json",
                                        [](std::size_t, httplib::DataSink&) { return false; });
}

}  // namespace

struct FakeEngine::Impl {
  std::mutex mutex;
  std::condition_variable changed;
  State state;
  httplib::Server server;
  std::thread thread;

  void serve(const Request& request, Response& response) {
    std::unique_lock lock(mutex);
    if (request.path == "/version")
      return reply(response, 200,
                   {{"ApiVersion", "1." + std::to_string(state.newest_version)},
                    {"MinAPIVersion", "1." + std::to_string(state.oldest_version)}});
    const int version = std::stoi(request.path.substr(4));
    if (version < state.oldest_version || version > state.newest_version)
      return refuse(response, 400, "this API version is not supported");
    const std::string path = request.path.substr(6);
    if (path == "/images/create") {
      changed.wait(lock, [&] { return !state.pulls_hang; });
      return pull(request, response);
    }
    if (path == "/events") return stream(response, state.events);
    if (path == "/containers/create") return create(request, response);
    if (path == "/containers/json") return list(response);
    const std::string rest = path.substr(std::string_view("/containers/").size()) + "/";
    const std::string name = rest.substr(0, rest.find('/'));
    if (!state.containers.contains(name)) return refuse(response, 404, "no such container");
    act(name, rest.substr(name.size() + 1), response);
  }

  void pull(const Request& request, Response& response) {
    const std::string name = request.get_param_value("fromImage");
    state.pulls.push_back(name + " " + request.get_param_value("tag"));
    std::string progress = "{\"status\":\"Pulling\"}\r\n";
    if (state.registry.contains(name))
      state.images.insert(name);
    else
      progress += "{\"errorDetail\":{\"message\":\"no space left\"}}\r\n";
    stream(response, progress);
  }

  void create(const Request& request, Response& response) {
    const json body = json::parse(request.body);
    const std::string name = request.get_param_value("name");
    if (!state.images.contains(body["Image"])) return refuse(response, 404, "no such image");
    if (state.containers.contains(name)) return refuse(response, state.status_of_a_taken_name, "name in use");
    state.containers[name] = {.labels = body["Labels"], .create_body = request.body};
    if (state.lose_reply.erase("create") > 0) return break_connection(response);
    reply(response, 201, {{"Id", name}});
  }

  void list(Response& response) {
    json all = json::array();
    for (const auto& [name, container] : state.containers)
      all.push_back({{"Id", name},
                     {"Names", {"/" + name}},
                     {"State", container.status},
                     {"Labels", container.labels.empty() ? json() : json(container.labels)}});
    reply(response, 200, all);
  }

  void act(const std::string& name, const std::string& verb, Response& response) {
    Container& container = state.containers.at(name);
    if (verb == "logs/") return stream(response, container.log);
    if (verb == "json/")
      return reply(response, 200,
                   {{"Id", name},
                    {"Name", "/" + name},
                    {"Config", {{"Labels", container.labels}}},
                    {"State",
                     {{"Status", container.status},
                      {"Pid", 5'000'000},
                      {"ExitCode", container.exit_code},
                      {"StartedAt", container.started},
                      {"FinishedAt", container.ended}}}});
    response.status = 204;
    if (verb.empty()) {
      state.containers.erase(name);
    } else if ((verb == "start/") == (container.status == "running")) {
      response.status = 304;
    } else {
      container.status = verb == "start/" && !state.exits_at_once ? "running" : "exited";
      container.started = "2020-01-01T10:00:00.123456789+02:00";
      if (container.status == "exited") container.ended = "2020-01-01T08:00:05Z";
      if (verb == "start/") ++container.runs;
      if (verb == "start/" && state.lose_reply.erase("start") > 0) break_connection(response);
    }
  }
};

FakeEngine::FakeEngine() : impl_(std::make_unique<Impl>()) {
  httplib::Server& server = impl_->server;
  const auto handler = [this](const Request& request, Response& response) {
    impl_->serve(request, response);
  };
  server.Get(".*", handler).Post(".*", handler).Delete(".*", handler).set_address_family(AF_UNIX);
  REQUIRE(server.bind_to_port(socket(), 1));
  impl_->thread = std::thread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();
}

FakeEngine::~FakeEngine() {
  change([](State& state) { state.pulls_hang = false; });
  impl_->server.stop();
  impl_->thread.join();
}

void FakeEngine::change(const std::function<void(State&)>& change) {
  const std::lock_guard lock(impl_->mutex);
  change(impl_->state);
  impl_->changed.notify_all();
}

FakeEngine::State FakeEngine::state() {
  const std::lock_guard lock(impl_->mutex);
  return impl_->state;
}

void deliver_until(platform::Mailbox& mailbox, const std::function<bool()>& holds) {
  for (const Time deadline = platform::now() + 2min; !holds(); mailbox.deliver()) {
    if (platform::now() > deadline) FAIL("gave up waiting");
    platform::Watch watch{.fd = mailbox.fd()};
    platform::poll({&watch, 1}, platform::now() + 20ms);
  }
}

}  // namespace wattle::test
