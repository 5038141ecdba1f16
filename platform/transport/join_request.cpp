#include "platform/transport/join_request.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "platform/transport/versioned_file.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;

constexpr FileKind request_file{.name = "wattle-join-request", .version = 1, .lines = 2};
constexpr FileKind answer_file{.name = "wattle-join-answer", .version = 1, .lines = 4};
constexpr const char* request_name = "join.request";
constexpr const char* answer_name = "join.answer";
constexpr std::array state_names{"trying", "done", "refused"};

/// A line that is never empty, and never two.
std::string marked(const std::string& text) { return '>' + printable(text); }
std::string unmarked(const std::string& line) { return line.empty() ? line : line.substr(1); }

}  // namespace

Result<> write_join_request(const fs::path& folder, const JoinRequest& request) {
  return write_versioned_file(
      folder / request_name, request_file,
      {fmt::format("{}{}{}", request.id, request.replace ? " replace" : "", request.force ? " force" : ""),
       request.token ? to_text(*request.token) : "leave"});
}

Result<std::optional<JoinRequest>> read_join_request(const fs::path& folder) {
  const fs::path path = folder / request_name;
  if (!may_exist(path)) return std::nullopt;
  const auto lines = read_versioned_file(path, request_file);
  if (!lines && !may_exist(path)) return std::nullopt;
  if (!lines) return fail(lines.error().what, lines.error().cause, "run `wattle join` again");
  const auto words = split(lines->front(), ' ');
  JoinRequest request{.replace = is_among("replace", words), .force = is_among("force", words)};
  std::from_chars(words.front().begin(), words.front().end(), request.id);
  if (lines->back() == "leave") return request;
  const auto token = parse_token(lines->back());
  if (!token) return fail(token.error());
  request.token = *token;
  return request;
}

void remove_join_request(const fs::path& folder, std::uint64_t id) {
  const auto waiting = read_join_request(folder);
  if (waiting && (!*waiting || (*waiting)->id != id)) return;
  std::error_code answered_again_if_it_stays;
  fs::remove(folder / request_name, answered_again_if_it_stays);
}

Result<> write_join_answer(const fs::path& folder, const JoinAnswer& answer) {
  const auto& [what, cause, cure] = answer.trouble;
  return write_versioned_file(
      folder / answer_name, answer_file,
      {fmt::format("{} {}", answer.id, state_names.at(static_cast<std::size_t>(answer.state))), marked(what),
       marked(cause), marked(cure)});
}

std::optional<JoinAnswer> read_join_answer(const fs::path& folder, std::uint64_t id) {
  const auto lines = read_versioned_file(folder / answer_name, answer_file);
  for (std::size_t state = 0; lines && state < state_names.size(); ++state) {
    if (lines->front() != fmt::format("{} {}", id, state_names.at(state))) continue;
    return JoinAnswer{id,
                      static_cast<JoinAnswer::State>(state),
                      {unmarked(lines->at(1)), unmarked(lines->at(2)), unmarked(lines->at(3))}};
  }
  return std::nullopt;
}

Result<JoinKind> judge_join(const fs::path& folder, const JoinToken& token, bool may_replace) {
  const std::string what = "cannot join as " + token.host_name;
  const auto identity = read_identity(folder);
  if (identity && identity->goes_with(token)) return JoinKind::again;
  const bool same_cluster = identity && identity->token.coordinator_key == token.coordinator_key;
  const bool same_member = same_cluster && identity->token.host_name == token.host_name;

  if (!same_member && has_identity(folder) && !may_replace) {
    if (!identity)
      return fail(identity.error().what, identity.error().cause, "`wattle join --replace` makes a new one");
    const JoinToken& own = identity->token;
    return fail(what,
                same_cluster ? fmt::format("this machine is {} already", own.host_name)
                             : fmt::format("this machine is {} in another cluster, at {}", own.host_name,
                                           to_text(own.coordinator)),
                "check that the token was meant for it, and if so pass --replace");
  }
  if (token.member) {
    return fail(
        what, "a host of that name has joined, and this machine does not have its key",
        fmt::format("if this is that host, as after a reinstall, take the token of `wattle host add {} "
                    "--rejoin`; if not, give it a name of its own",
                    token.host_name));
  }
  if (same_member) return JoinKind::new_key;
  return has_identity(folder) ? JoinKind::replace : JoinKind::first;
}

}  // namespace wattle::platform
