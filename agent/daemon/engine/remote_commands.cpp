#include "agent/daemon/engine/remote_commands.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "agent/daemon/engine/exec_output.hpp"
#include "agent/daemon/engine/task_containers.hpp"
#include "agent/daemon/pause.hpp"
#include "platform/clock.hpp"

namespace wattle::agent {
namespace {

// Input is fetched by asking, so these bound its delay.
constexpr Duration lively_period = 15ms;
constexpr Duration quiet_period = 150ms;
constexpr Duration lively_for = 10s;
constexpr Duration answer_time = 3s;
constexpr Duration longest_outage = 30s;

/// One command's bytes, both ways.
class Conversation {
 public:
  Conversation(Engine& engine, const platform::ExecRequest& request, const std::string& refusal)
      : engine_(engine),
        terminal_(request.terminal),
        output_{.session = request.session, .failure = refusal} {
    if (!refusal.empty()) return;
    auto started =
        engine.exec(container_name(request.attempt), {request.command, request.input, request.terminal});
    if (started)
      exec_ = std::move(*started);
    else
      output_.failure = describe(started.error().error);
  }

  void hold(platform::LogChannel& channel, const std::stop_token& stop) {
    for (Time heard = platform::now(); !stop.stop_requested() && platform::now() < heard + longest_outage;) {
      auto input = channel.send_output(output_, answer_time);
      if (!input) {
        pause(stop, 1s);
        continue;
      }
      heard = platform::now();
      const std::size_t taken =
          std::min<std::uint64_t>(input->output_taken - output_.offset, output_.bytes.size());
      output_.bytes.erase(0, taken);
      output_.offset += taken;
      if (input->closed || (!exec_ && output_.bytes.empty())) return;
      if (taken > 0) lively_until_ = heard + lively_for;
      const bool has_input = exec_ && pass_on(*input);
      if (!output_.bytes.empty())
        pause(stop, lively_period);
      else if (!read_output(*exec_, output_.bytes, heard < lively_until_ ? lively_period : quiet_period,
                            has_input))
        finish();
    }
  }

 private:
  // True if there was input, and so may be more.
  bool pass_on(const platform::ExecInput& input) {
    const std::pair size(input.rows, input.columns);
    // Just after the start, the engine may not have made the terminal yet.
    if (terminal_ && size != size_ && engine_.resize_exec(exec_->id, input.rows, input.columns)) size_ = size;
    const int socket = exec_->stream.socket.get();
    if (input.bytes.empty()) {
      // With a terminal, Docker would end the output too.
      if (input.ends && !terminal_) ::shutdown(socket, SHUT_WR);
      return false;
    }
    const ssize_t sent = ::send(socket, input.bytes.data(), input.bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    const bool is_unwanted = sent < 0 && errno != EAGAIN && errno != EINTR;
    output_.input_taken += is_unwanted ? input.bytes.size() : std::max<ssize_t>(sent, 0);
    lively_until_ = platform::now() + lively_for;
    return true;
  }

  void finish() {
    const auto code = engine_.exec_exit_code(exec_->id);
    if (code)
      output_.exit_code = *code;
    else
      output_.failure = describe(code.error().error);
    exec_.reset();
  }

  Engine& engine_;
  bool terminal_;
  platform::ExecOutput output_;
  std::optional<StartedExec> exec_;  ///< While it has output to give.
  std::pair<std::uint16_t, std::uint16_t> size_;
  Time lively_until_ = platform::now() + lively_for;
};

}  // namespace

RemoteCommands::~RemoteCommands() {
  for (Session& session : sessions_) session.thread.request_stop();
}

void RemoteCommands::start(platform::ExecRequest request, bool is_running, platform::LogChannel channel) {
  sessions_.remove_if([](const Session& session) { return session.finished.load(); });
  // Even a refusal takes a thread. Past this, the user hears that the host does not answer.
  if (sessions_.size() >= 2 * most_at_once) return;
  std::string refusal = is_running ? "" : "the task is not running";
  if (sessions_.size() >= most_at_once) refusal = "its host runs too many such commands already";
  Session& session = sessions_.emplace_back();
  session.thread = std::jthread([this, &session, request = std::move(request), refusal = std::move(refusal),
                                 channel = std::move(channel)](const std::stop_token& stop) mutable {
    Conversation(engine_, request, refusal).hold(channel, stop);
    session.finished = true;
  });
}

}  // namespace wattle::agent
