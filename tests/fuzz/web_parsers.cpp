// What BMCs and CI services answer over HTTP.

#include <httplib.h>

#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

#include "cli/ci/service.hpp"
#include "core/text.hpp"
#include "platform/redfish/power.hpp"
#include "tests/fuzz/parsers.hpp"

namespace wattle::fuzz {
namespace {

/// On loopback. It answers each request with the next reply of a script, where a form feed ends each. A
/// reply's first line has its status and headers, between tabs: "200\tetag\ta". The rest is its body.
class ScriptedServer {
 public:
  ScriptedServer() {
    std::signal(SIGPIPE, SIG_IGN);
    const auto answer = [this](const httplib::Request&, httplib::Response& reply) { fill(reply); };
    server_.Get(".*", answer).Post(".*", answer).Put(".*", answer).Delete(".*", answer);
    server_.set_tcp_nodelay(true);
    port_ = static_cast<std::uint16_t>(server_.bind_to_any_port("127.0.0.1"));
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::sleep_for(1ms);
  }
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;
  ~ScriptedServer() { server_.stop(); }

  platform::WebService playing(std::string_view script) {
    const auto replies = split(script, '\f');
    const std::lock_guard lock(mutex_);
    replies_.assign(replies.begin(), replies.end());
    return {.url = {.address = {"127.0.0.1", port_}}, .user = "user", .password_file = password_.path()};
  }

 private:
  void fill(httplib::Response& reply) {
    const std::lock_guard lock(mutex_);
    reply.status = 404;
    if (replies_.empty()) return;
    const std::string text = std::move(replies_.front());
    replies_.pop_front();
    const std::string_view head = std::string_view(text).substr(0, text.find('\n'));
    reply.body = text.substr(head.size());
    const auto words = split(head, '\t');
    if (words.empty()) return;
    reply.status = static_cast<int>(parse_whole_number(words.front(), 200, 599).value_or(200));
    for (std::size_t place = 1; place + 1 < words.size(); place += 2) {
      const std::string name = lower_case(words[place]);
      // With these the client would wait for a body that never comes.
      if (!name.starts_with("content-") && !name.starts_with("transfer-"))
        reply.set_header(name, std::string(words[place + 1]));
    }
  }

  MemoryFile password_{"secret"};
  std::mutex mutex_;
  std::deque<std::string> replies_;
  httplib::Server server_;
  std::uint16_t port_ = 0;
  std::jthread thread_;
};

platform::WebService playing(std::string_view script) {
  static ScriptedServer server;
  return server.playing(script);
}

bool redfish(std::string_view script) {
  platform::redfish::PowerReader reader(playing(script), {});
  const auto power = reader.read();
  insist(!power || power->watts > Watts{}, "a host that answers draws power");
  return any_took(power, reader.read());
}

bool forge(std::string_view script) {
  const auto ask = [&](const auto& open) {
    const auto service = open({.web = playing(script), .queues = {"a/b"}});
    const auto jobs = service->jobs("a/b");
    std::ignore = service->is_busy("1");
    std::ignore = service->pause("1", false, [](const cli::CiService::Undo&) { return Result<>(); });
    return jobs && !jobs->empty();
  };
  using Config = platform::CiConfig::Service;
  return any_took(ask([](const Config& config) { return cli::gitlab(config); }),
                  ask([](const Config& config) { return cli::github(config); }));
}

std::string script_of(std::initializer_list<std::pair<std::string_view, std::string_view>> replies) {
  std::string script;
  for (const auto& [head, body] : replies) script.append(head).append("\n").append(body).append("\f");
  return script;
}

}  // namespace

void add_web_parsers(Parsers& parsers) {
  constexpr std::string_view root =
      R"({"Links":{"Sessions":{"@odata.id":"/s"}},"Systems":{"@odata.id":"/y"}})";
  parsers.push_back(
      {"redfish",
       redfish,
       {script_of({{"200", root},
                   {"201\tx-auth-token\tt\tlocation\t/s/1", "{}"},
                   {"200", root},
                   {"200", R"({"Members":[{"@odata.id":"/y/1"}]})"},
                   {"200", R"({"UUID":"a","Links":{"Chassis":[{"@odata.id":"/c/1"}]}})"},
                   {"200", R"({"ChassisType":"RackMount","Power":{"@odata.id":"/c/1/p"}})"},
                   {"200", R"({"PowerControl":[{"PowerConsumedWatts":120}]})"},
                   {"401", R"({"error":{"@Message.ExtendedInfo":[{"MessageId":"Base.1.RAC0218"}]}})"}})}});

  constexpr std::string_view runners =
      R"({"runners":[{"id":4,"name":"1","busy":false,"labels":[{"type":"custom","name":"x"}]}]})";
  parsers.push_back(
      {"forge",
       forge,
       {script_of(
            {{"200\tetag\ta\tlink\t</x?page=2>; rel=\"next\"", R"([{"status":"pending","tag_list":["x"]}])"},
             {"301\tlocation\t/moved", ""},
             {"200", "[]"},
             {"200", "[]"},
             {"200", R"({"paused":false})"},
             {"429\tratelimit-remaining\t0\tratelimit-reset\t9\tdate\tTue, 05 Jan 2027 08:00:00 GMT",
              R"({"message":"rate limit"})"}}),
        script_of({{"200", R"({"workflow_runs":[{"id":1}]})"},
                   {"200", R"({"workflow_runs":[]})"},
                   {"200", R"({"jobs":[{"status":"queued","labels":["x"]}]})"},
                   {"200", runners},
                   {"200", runners},
                   {"403\tretry-after\t60", "{}"}})}});
}

}  // namespace wattle::fuzz
