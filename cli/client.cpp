#include "cli/client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <thread>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/control.hpp"
#include "platform/random.hpp"

namespace wattle::cli {
namespace {

constexpr Duration restart_time = 30s;

std::string socket_of(const Globals& globals) {
  if (!globals.socket.empty()) return globals.socket;
  const char* variable = std::getenv("WATTLE_SOCKET");
  return variable != nullptr && *variable != '\0' ? variable : std::string(platform::default_control_socket);
}

// A flag outranks either variable.
std::string key_file_of(const Globals& globals) {
  const char* variable = std::getenv("WATTLE_KEY");
  return globals.key.empty() && globals.socket.empty() && variable != nullptr ? variable : globals.key;
}

// One that is missing here costs only a needless caution.
bool only_reads(std::string_view command) {
  return command.ends_with(".show") || command.ends_with(".list") || command.starts_with("history.") ||
         is_among(command, {"status", "events", "users", "job.logs", "job.env", "energy.history",
                            "cluster.overview", "exec.poll"});
}

Failure refusal_in(const Json& error) {
  return {{error.at("what"), error.at("cause"), error.at("cure")},
          error.at("bad_input").get<bool>() ? exit_bad_input : exit_failure};
}

}  // namespace

Client::Client(const Globals& globals) : socket_(socket_of(globals)), key_file_(key_file_of(globals)) {}

Client Client::impatient(const Globals& globals, Duration patience) {
  Client client(globals);
  client.wait_up_to(patience);
  client.outlast_outages(at_once);
  return client;
}

std::string Client::place() const {
  if (key_file_.empty()) return socket_;
  const auto credential = platform::read_credential(key_file_);
  if (!credential) return key_file_;
  std::string addresses;
  for (const platform::Address& address : credential->addresses)
    addresses += (addresses.empty() ? "" : " or ") + to_text(address);
  return addresses;
}

Fallible<std::string> Client::exchange(const std::string& request) {
  if (!key_file_.empty() && !remote_) {
    auto credential = platform::read_credential(key_file_);
    if (!credential) return bad_input(credential.error());
    if (const auto hidden = platform::check_key_is_private(key_file_); !hidden)
      fmt::print(stderr, "wattle: {}\n", describe(hidden.error()));
    remote_ = std::make_shared<platform::RemoteControl>(std::move(*credential));
  }
  unanswered_ = false;
  const Time give_up = patient_until_.value_or(platform::now() + restart_time);
  for (bool first_try = true;; first_try = false) {
    auto answer = remote_ ? remote_->call(request, answer_time_)
                          : platform::call_control(socket_, request, answer_time_);
    reached_ |= answer || answer.error().may_have_arrived;
    if (answer) return std::move(*answer);
    unanswered_ |= answer.error().may_have_arrived;
    if (!reached_ || answer.error().for_good || platform::now() >= give_up)
      return failed({answer.error().error});
    if (first_try) fmt::print(stderr, "wattle: the coordinator is not answering; trying again\n");
    std::this_thread::sleep_for(250ms);
  }
}

Fallible<Json> Client::call(std::string_view command, Json fields) {
  fields["version"] = platform::control_version;
  fields["command"] = command;
  const auto with_caution = [&](Failure failure) {
    if (!unanswered_ || only_reads(command)) return failure;
    failure.error.cure += std::string(failure.error.cure.empty() ? "" : ". ") +
                          "The first try got no answer and may yet take effect, so look before you repeat it";
    return failure;
  };
  const auto answer = exchange(fields.dump(-1, ' ', false, Json::error_handler_t::replace));
  if (!answer) return failed(with_caution(answer.error()));

  const std::size_t end = answer->find('\n');
  payload_ = answer->substr(end + 1);
  Json line = Json::parse(answer->substr(0, end), nullptr, false);
  if (line.contains("result")) return std::move(line["result"]);
  if (!line.contains("error")) {
    return failed(
        {{fmt::format("what answers at {} is not a wattle coordinator", socket_), "", "check --socket"}});
  }
  // A second try can be refused while the first is still being stored, as when the disk fills up under it.
  return failed(with_caution(refusal_in(line["error"])));
}

bool coordinator_answers(const Globals& globals, Duration patience) {
  return Client::impatient(globals, patience).call("policy.show").has_value();
}

Fallible<std::uint64_t> parse_job_id(std::string_view text) {
  std::int64_t id = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), id);
  if (parsed.ec == std::errc{} && parsed.ptr == text.data() + text.size() && id > 0) return id;
  return bad_input({in_quotes(text) + " is not a job's number", "", "`wattle jobs` lists them"});
}

Fallible<std::uint64_t> submit_job(Client& client, const std::string& text, const std::string& file_name) {
  const std::string key = fmt::format("{:016x}{:016x}", platform::random_number(), platform::random_number());
  const auto stored = client.call("job.submit", {{"text", text}, {"file", file_name}, {"request", key}});
  if (!stored) return failed(stored.error());
  return stored->at("id").get<std::uint64_t>();
}

void Pace::pause() {
  const Duration nap = std::clamp<Duration>(waited_ / 40, 4ms, 500ms);
  std::this_thread::sleep_for(nap);
  waited_ += nap;
}

}  // namespace wattle::cli
