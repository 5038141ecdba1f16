#include "tests/agent_daemon/fake_engine.hpp"

#include <httplib.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <thread>
#include <utility>

#include "platform/clock.hpp"
#include "platform/poll.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using httplib::Request;
using httplib::Response;
using nlohmann::json;

constexpr const char* time_of_a_start = "2020-01-01T10:00:00.123456789+02:00";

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
  std::filesystem::path folder;
  std::string stray_archive;

  void serve(const Request& request, Response& response) {
    std::unique_lock lock(mutex);
    if (request.path == "/version")
      return reply(response, 200,
                   {{"ApiVersion", "1." + std::to_string(state.newest_version)},
                    {"MinAPIVersion", "1." + std::to_string(state.oldest_version)}});
    if (const std::string libpod = "/v4.0.0/libpod"; request.path.starts_with(libpod))
      return serve_libpod(request.path.substr(libpod.size()), request, response);
    const int version = std::stoi(request.path.substr(4));
    if (version < state.oldest_version || version > state.newest_version)
      return refuse(response, 400, "this API version is not supported");
    const std::string path = request.path.substr(6);
    if (path == "/images/create") {
      changed.wait(lock, [&] { return !state.pulls_hang; });
      return pull(request, response);
    }
    if (path.starts_with("/images/"))
      return inspect_image(std::filesystem::path(path).parent_path().filename(), response);
    if (path == "/events") return stream(response, state.events);
    if (path == "/exec/command/start") return reply(response, 200, "its output");
    if (path == "/exec/command/json")
      return reply(response, 200, {{"Running", false}, {"ExitCode", state.exec_exit_code}});
    if (path == "/containers/create") return create(request, response);
    if (path == "/containers/json") return list(response);
    const std::string rest = path.substr(std::string_view("/containers/").size());
    const std::size_t slash = rest.find('/');
    serve_container(rest.substr(0, slash), slash == std::string::npos ? "remove" : rest.substr(slash + 1),
                    request, response);
  }

  void serve_container(const std::string& name, const std::string& call, const Request& request,
                       Response& response) {
    if (state.before_a_call) state.before_a_call(state, call);
    if (state.unanswered.contains(call)) return break_connection(response);
    response.status = 204;
    if (call == "remove" && state.names_in_storage.erase(name) > 0) return;
    if (!state.containers.contains(name)) return refuse(response, 404, "no such container");
    Container& container = state.containers.at(name);
    if (call == "remove") return remove(name, request.has_param("force"), response);
    if (container.half_removed)
      return refuse(response, 500, "getting container from store: container not known");
    if (call == "logs") return stream(response, container.log);
    if (call == "json") return inspect(name, container, response);
    if (call == "start") return start(container, response);
    if (call == "stop") return stop(container, response);
    if (call == "archive")
      return state.group_file.empty() ? refuse(response, 404, "no such file")
                                      : stream(response, state.group_file);
    if (call == "exec" && container.status == "running") return reply(response, 201, {{"Id", "command"}});
    refuse(response, 409, "it cannot be done now");
  }

  void inspect_image(const std::string& name, Response& response) const {
    if (!state.images.contains(name)) return refuse(response, 404, "no such image");
    reply(response, 200,
          {{"Id", name.starts_with("id-of-") ? name : "sha256:id-of-" + name},
           {"Architecture", state.architecture}});
  }

  void serve_libpod(const std::filesystem::path& path, const Request& request, Response& response) {
    if (path == "/info")
      return reply(response, 200, {{"host", {{"security", {{"capabilities", "CAP_CHOWN,CAP_KILL"}}}}}});
    if (request.has_param("import") && state.lose_reply.erase("restore") > 0) {
      stray_archive = request.body;
      return break_connection(response);
    }
    if (request.has_param("import")) return import_archive(request.body, !state.restores_fail, response);
    const std::string name = path.parent_path().filename();
    if (!state.containers.contains(name)) return refuse(response, 404, "no such container");
    Container& container = state.containers.at(name);
    if (path.filename() == "checkpoint") return checkpoint(container, response);
    if (path.filename() == "restore") {
      if (!container.has_images) return refuse(response, 500, "a complete checkpoint cannot be found");
      container.status = "running";
      container.has_images = container.checkpointed = false;
      ++container.runs;
    }
    reply(response, 200,
          {{"State", {{"Checkpointed", container.checkpointed}}},
           {"StaticDir", folder.string()},
           {"PidFile", (folder / (name + ".pid")).string()}});
  }

  void checkpoint(Container& container, Response& response) {
    if (container.status != "running") return refuse(response, 500, "it is not running");
    std::ofstream(folder / "dump.log") << state.dump_failure;
    if (!state.dump_failure.empty()) return refuse(response, 500, "runc checkpoint failed: exit status 1");
    end(container);
    container.has_images = true;
    container.checkpointed = !state.archive.empty();
    container.exit_code = container.checkpointed ? 0 : 137;
    if (!container.checkpointed) return refuse(response, 500, "no space left on device");
    if (state.lose_reply.erase("checkpoint") > 0) return break_connection(response);
    stream(response, state.archive);
  }

  // The container has a time of start before it runs, and stays if it never does.
  void import_archive(const std::string& archive, bool runs, Response& response) {
    const json config = json::parse(archive.c_str() + archive.find("config.dump") + 512);
    if (state.containers.contains(config["name"])) return refuse(response, 500, "name in use");
    state.containers[config["name"]] = {.labels = config["labels"],
                                        .status = runs ? "running" : "created",
                                        .started = "2020-01-01T09:00:00Z",
                                        .runs = runs ? 1 : 0};
    runs ? reply(response, 200, {}) : refuse(response, 500, "criu failed");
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
    if (state.containers.contains(name) || state.names_in_storage.contains(name))
      return refuse(response, state.status_of_a_taken_name, "creating container storage: name in use");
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

  static void inspect(const std::string& name, const Container& container, Response& response) {
    reply(response, 200,
          {{"Id", name},
           {"Name", "/" + name},
           {"Image", "sha256:id-of-present"},
           {"Config", {{"Labels", container.labels}}},
           {"State",
            {{"Status", container.status},
             {"Pid", container.status == "running" ? 5'000'000 : container.pid},
             {"ExitCode", container.exit_code},
             {"StartedAt", container.started},
             {"FinishedAt", container.ended}}}});
  }

  static void end(Container& container) {
    container.status = "exited";
    container.ended = "2020-01-01T08:00:05Z";
  }

  void start(Container& container, Response& response) {
    if (container.status == "running") {
      response.status = 304;
    } else if (state.leftovers_of_a_start > 0) {
      container.leftovers = std::exchange(state.leftovers_of_a_start, 0);
      break_connection(response);
    } else if (container.leftovers > 0) {
      --container.leftovers;
      refuse(response, 500, "it exists already");
    } else {
      container.status = "running";
      container.started = time_of_a_start;
      ++container.runs;
      if (state.exits_at_once) end(container);
      if (state.lose_reply.erase("start") > 0) break_connection(response);
    }
  }

  void stop(Container& container, Response& response) const {
    if (state.ends_before_a_stop) end(container);
    if (container.status == "running") {
      container.started = time_of_a_start;
      end(container);
    } else {
      response.status = 304;
    }
  }

  void remove(const std::string& name, bool force, Response& response) {
    if (!force && state.containers.at(name).status == "running")
      return refuse(response, 500, "it is running");
    state.containers.erase(name);
  }
};

FakeEngine::FakeEngine() : impl_(std::make_unique<Impl>()) {
  impl_->folder = folder_.path();
  httplib::Server& server = impl_->server;
  const auto handler = [this](const Request& request, Response& response) {
    impl_->serve(request, response);
  };
  server.Get(".*", handler).Post(".*", handler).Delete(".*", handler).set_address_family(AF_UNIX);
  // An exec's output ends with its connection.
  server.set_keep_alive_max_count(1);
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

void FakeEngine::finish_stray_restore(bool runs) {
  const std::lock_guard lock(impl_->mutex);
  Response unheard;
  if (!impl_->stray_archive.empty())
    impl_->import_archive(std::exchange(impl_->stray_archive, {}), runs, unheard);
}

void deliver_until(platform::Mailbox& mailbox, const std::function<bool()>& holds) {
  for (const Time deadline = platform::now() + 2min; !holds(); mailbox.deliver()) {
    if (platform::now() > deadline) FAIL("gave up waiting");
    platform::Watch watch{.fd = mailbox.fd()};
    platform::poll({&watch, 1}, platform::now() + 20ms);
  }
}

}  // namespace wattle::test
