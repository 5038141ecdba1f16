#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

#include "cli/commands.hpp"
#include "cli/log_reader.hpp"
#include "cli/output.hpp"
#include "cli/raw_terminal.hpp"
#include "platform/base64.hpp"
#include "platform/clock.hpp"
#include "platform/poll.hpp"
#include "platform/signals.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::vector<std::string> words;  ///< The job, then the command.
  std::string task;
  bool input = false;
  bool terminal = false;
  bool raw = false;
};

/// Standard input, as far as the coordinator has not taken it.
struct Input {
  static constexpr std::size_t most_held = 128 << 10;

  std::uint64_t offset = 0;
  std::string bytes;
  bool ended = false;

  [[nodiscard]] bool has_room() const { return !ended && bytes.size() < most_held; }
  void read() {
    const std::size_t before = bytes.size();
    bytes.resize(most_held);
    const ssize_t size = ::read(STDIN_FILENO, bytes.data() + before, most_held - before);
    ended = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
    bytes.resize(before + std::max<ssize_t>(size, 0));
  }
  void drop_through(std::uint64_t taken) { bytes.erase(0, taken - std::exchange(offset, taken)); }
};

class Conversation {
 public:
  Conversation(Client& client, std::uint64_t session, const Globals& globals, const Arguments& arguments)
      : client_(client),
        session_(session),
        terminal_(arguments.terminal),
        input_{.ended = !arguments.input},
        printer_(printer_for(arguments.task, false, globals.json, arguments.raw || arguments.terminal)) {}

  Status hold(const platform::Signals& signals) {
    for (Time last_news = platform::now(); output_error() == 0;) {
      const std::pair before(output_taken_, input_.offset);
      const auto exit_code = exchange();
      if (!exit_code || *exit_code) printer_.finish();
      if (!exit_code) return failed(exit_code.error());
      if (*exit_code) return **exit_code;

      const Time now = platform::now();
      const bool has_news = before != std::pair(output_taken_, input_.offset);
      if (has_news) last_news = now;
      std::array watches{platform::Watch{.fd = signals.fd()},
                         platform::Watch{.fd = input_.has_room() ? STDIN_FILENO : -1}};
      platform::poll(watches,
                     has_news ? now : now + std::clamp<Duration>((now - last_news) / 20, 4ms, 200ms));
      if (const std::optional<int> signal = signals.take()) return 128 + *signal;
      if (watches.back().readable) input_.read();
    }
    return output_error() == EPIPE ? 128 + SIGPIPE : exit_failure;
  }

 private:
  // The exit code, once there is one.
  Fallible<std::optional<int>> exchange() {
    winsize size{};
    if (terminal_) ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const auto answer = client_.call("exec.poll", {{"session", session_},
                                                   {"output_taken", output_taken_},
                                                   {"input_offset", input_.offset},
                                                   {"input", platform::to_base64(input_.bytes)},
                                                   {"input_ends", input_.ended},
                                                   {"rows", size.ws_row},
                                                   {"columns", size.ws_col}});
    if (!answer) return failed(answer.error());
    input_.drop_through(answer->at("input_taken"));
    const std::string& output = client_.payload();
    output_taken_ += output.size();
    const auto frames = terminal_ ? std::vector{platform::LogFrame{.bytes = output}} : decoder_.feed(output);
    if (!frames) return failed({frames.error()});
    for (const platform::LogFrame& frame : *frames)
      if (!frame.bytes.empty()) printer_.print(frame);
    const Json& code = answer->at("exit_code");
    return code.is_null() ? std::nullopt : std::optional(code.get<int>());
  }

  Client& client_;
  std::uint64_t session_;
  bool terminal_;
  Input input_;
  std::uint64_t output_taken_ = 0;
  platform::LogFrameDecoder decoder_;
  LogPrinter printer_;
};

Status exec(const Globals& globals, const Arguments& arguments) {
  std::vector<std::string> words = arguments.words;
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  if (words.size() < 2 || words[1].starts_with('-'))
    return bad_input({"name a job, and then a command", "", "options come first: wattle exec -it 12 sh"});
  const auto job = parse_job_id(words.front());
  if (!job) return failed(job.error());
  words.erase(words.begin());
  const bool takes_keys = arguments.terminal && arguments.input;
  if (takes_keys && ::isatty(STDIN_FILENO) != 1)
    return bad_input({"the input is not a terminal", "", "leave -t out"});

  Client client(globals);
  // A second try could run the command twice, and a restarted coordinator knows no session.
  client.outlast_outages(at_once);
  const auto opened = client.call("exec.open", {{"job", *job},
                                                {"task", arguments.task},
                                                {"words", words},
                                                {"input", arguments.input},
                                                {"terminal", arguments.terminal}});
  if (!opened) return failed(opened.error());
  // So that the terminal is put back.
  const auto signals = platform::Signals::catching({SIGINT, SIGTERM, SIGHUP});
  if (!signals) return failed({signals.error()});
  std::optional<RawTerminal> keys;
  if (takes_keys) keys.emplace();
  return Conversation(client, opened->at("session"), globals, arguments).hold(*signals);
}

}  // namespace

void add_exec(Options wattle) {
  Options command =
      wattle.subcommand("exec", "Run a command in a job's container, and pass on its output and exit code");
  auto& arguments = command.state<Arguments>();
  command.rest("JOB", "JOB COMMAND...", arguments.words,
               "The job's number, then the command and its arguments");
  command.value("--task", arguments.task, "TASK", "Which task, if several run: cache, or frame[2]");
  command.flag("-i,--interactive", arguments.input, "Pass standard input on");
  command.flag("-t,--tty", arguments.terminal, "Give it a terminal");
  command.flag("--raw", arguments.raw, "Pass colours and other control characters on to the terminal");
  command.lacks({"-u", "--user", "--privileged"}, "the command runs with the rights of its task");
  command.lacks({"-w", "--workdir", "-e", "--env"},
                "it has those of its task; run `sh -c 'cd DIR && NAME=VALUE COMMAND'`");
  command.example(
      "  wattle exec -it 12 sh\n"
      "  wattle exec --task db 12 pg_dump app >app.sql");
  command.on_run([&](const Globals& globals) { return exec(globals, arguments); });
}

}  // namespace wattle::cli
