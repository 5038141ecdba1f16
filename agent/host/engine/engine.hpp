#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "platform/http.hpp"
#include "platform/http_duplex.hpp"

namespace wattle::agent {

struct EngineError {
  Error error;
  int status = 0;  ///< Of the engine's reply; 0 if none came.

  [[nodiscard]] bool unanswered() const { return status == 0; }
  [[nodiscard]] bool not_found() const { return status == 404; }
  /// For what an engine tells only in the words of its refusal.
  [[nodiscard]] bool mentions(std::string_view words) const {
    return error.cause.find(words) != std::string::npos;
  }
};

template <class T = void>
using EngineResult = tl::expected<T, EngineError>;

/// A failure that is as final as the engine's own refusal.
inline tl::unexpected<EngineError> refusal(Error error) {
  return tl::unexpected(EngineError{std::move(error), 403});
}

struct ListedContainer {
  std::string id;
  std::string name;
  Labels labels;
  bool running = false;  ///< Also if paused, restarting or stopping.
  std::string image;
};

struct ContainerDetails {
  std::string id;
  std::string name;
  Labels labels;
  bool running = false;
  int pid = 0;
  int exit_code = 0;
  bool out_of_memory = false;
  std::optional<Time> started;
  std::optional<Time> ended;
  std::string cgroup_parent;
  std::string image_id;
  bool fresh = false;  ///< Its state is that of one that has never run, whatever `started` says.
};

struct ImageDetails {
  std::string id;
  std::string user;
  std::string architecture;
};

struct PodmanInfo {
  bool rootless = false;
  std::string architecture;
  std::string cgroup_version;
  std::string cgroup_manager;
  std::string runtime;          ///< "runc" or "crun".
  std::string runtime_version;  ///< What it says of itself, with its features.
  bool seccomp = false;
  std::string capabilities;  ///< Those that a container gets, with commas between them.
  std::string volume_folder;
};

/// What only Podman's own API tells of a container.
struct CheckpointState {
  bool checkpointed = false;
  std::filesystem::path folder;    ///< Holds CRIU's logs.
  std::filesystem::path pid_file;  ///< Written by the runtime once the program runs.
};

struct ContainerRequest {
  std::string name;
  TaskSpec task;
  Labels labels;
  std::string network;
  std::string cgroup_parent;
  std::vector<std::string> hosts;  ///< For /etc/hosts, each "NAME:ADDRESS".
  std::vector<std::string> gpus;   ///< Their UUIDs.
};

/// A command for a container that runs. It gets the container's user, folder and environment.
struct ExecCommand {
  std::vector<std::string> words;
  bool input = false;
  bool terminal = false;
};

struct StartedExec {
  std::string id;
  platform::Duplex stream;  ///< Its output is in log frames, unless it has a terminal.
};

/// Takes the next bytes of a stream. False ends it.
using StreamReader = std::function<bool(std::string_view)>;

/// Docker or Podman, through the Docker API. Any thread may use it; calls block. A container is named by
/// its name or its id.
class Engine {
 public:
  /// It uses the first of these sockets that answers, and from then on no other.
  explicit Engine(std::vector<std::filesystem::path> sockets) : sockets_(std::move(sockets)) {}
  static std::vector<std::filesystem::path> usual_sockets();

  /// All, or those with these ids.
  EngineResult<std::vector<ListedContainer>> list(const std::vector<std::string>& ids = {});
  EngineResult<ContainerDetails> inspect(const std::string& container);
  /// `not_found` means the image. After any other error the container may exist all the same.
  EngineResult<> create(const ContainerRequest& request);
  EngineResult<ImageDetails> image(const std::string& name);
  /// A file of a container that need not run, as a tar archive.
  EngineResult<std::string> archive(const std::string& container, const std::string& path);
  /// The names of all that it holds.
  EngineResult<std::vector<std::string>> images();
  /// `auth` is the value of X-Registry-Auth, or empty.
  EngineResult<> pull(const std::string& image, const std::string& auth = {});
  /// Both engines run a container that has exited once more, so inspect it first.
  EngineResult<> start(const std::string& container);
  /// False if it had ended already.
  EngineResult<bool> stop(const std::string& container, Duration grace);
  EngineResult<> remove(const std::string& container);
  EngineResult<> remove_unless_running(const std::string& container);

  EngineResult<StartedExec> exec(const std::string& container, const ExecCommand& command);
  EngineResult<> resize_exec(const std::string& id, int rows, int columns);
  /// For one whose output has ended. The engine may take a moment to know.
  EngineResult<int> exec_exit_code(const std::string& id);

  // Only Podman has these, and Docker answers `not_found`. It finishes a checkpoint or a restore whose caller
  // has gone, and meanwhile keeps every other call about that container waiting.
  /// The first call on a connection takes seconds.
  EngineResult<PodmanInfo> podman_info();
  EngineResult<CheckpointState> checkpoint_state(const std::string& container);
  /// Ends the container, and gives its archive to the reader. It may have ended after an error too.
  EngineResult<> checkpoint(const std::string& container, const StreamReader& reader);
  /// From the images that its checkpoint left with the engine.
  EngineResult<> restore_in_place(const std::string& container);
  /// Makes the container that the archive names, and then restores it. `next` gives the archive in pieces.
  EngineResult<> restore(Bytes size, std::function<std::string_view()> next);

  /// All the output that the engine holds, as log frames. With `follow`, until the container ends.
  EngineResult<> logs(const std::string& container, bool follow, const StreamReader& reader);
  /// Names each container that starts, ends or goes, until the connection breaks. Some may be missed.
  EngineResult<> events(const std::function<void(const std::string& name)>& changed,
                        const std::function<void()>& images_changed = {});

  /// Ends the calls under way, and fails all later ones.
  void close() { http_.close(); }

 private:
  struct Endpoint {
    std::filesystem::path socket;
    std::string version_prefix;
    bool is_podman = false;
  };
  EngineResult<Endpoint> endpoint();
  EngineResult<platform::HttpReply> exchange(const std::string& what, platform::HttpRequest request);
  EngineResult<std::string> call(const std::string& what, platform::HttpRequest request);

  platform::UnixHttpClient http_;
  std::mutex mutex_;
  std::vector<std::filesystem::path> sockets_;
  std::optional<Endpoint> endpoint_;
  std::optional<PodmanInfo> podman_;
};

}  // namespace wattle::agent
