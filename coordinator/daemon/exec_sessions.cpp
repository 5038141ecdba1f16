#include "coordinator/daemon/exec_sessions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace wattle::coordinator {

bool ExecSessions::Window::write(std::uint64_t offset, std::string_view more) {
  if (offset > end()) return false;
  if (const std::uint64_t known = end() - offset; known < more.size())
    bytes += more.substr(known, most_buffered - bytes.size());
  return offset + more.size() <= end();
}

void ExecSessions::Window::take(std::uint64_t through) {
  const std::uint64_t count = std::clamp(through, start, end()) - start;
  bytes.erase(0, count);
  start += count;
}

void ExecSessions::forget_abandoned(Time now) {
  std::erase_if(sessions_, [&](const auto& entry) { return now - entry.second.user_seen > patience; });
}

Result<> ExecSessions::open(platform::SessionId id, std::uint32_t uid, HostId host, Time now) {
  forget_abandoned(now);
  const auto is_theirs = [&](const auto& entry) { return entry.second.uid == uid; };
  if (std::cmp_greater_equal(std::ranges::count_if(sessions_, is_theirs), most_per_user))
    return fail(fmt::format("you have {} commands running through `wattle exec`", most_per_user), "",
                "end one");
  sessions_.emplace(id, Session{.uid = uid, .host = host, .user_seen = now, .host_seen = now});
  return {};
}

Result<ExecSessions::ToUser> ExecSessions::on_user(platform::SessionId id, std::uint32_t uid,
                                                   const FromUser& call, Time now) {
  const auto found = sessions_.find(id);
  if (found == sessions_.end() || found->second.uid != uid)
    return fail("the connection to the command is lost",
                "the coordinator has restarted, or was not asked for a while", "it may still run");
  Session& session = found->second;
  session.user_seen = now;
  session.rows = call.rows;
  session.columns = call.columns;
  session.output.take(call.output_taken);
  if (session.input.write(call.input_offset, call.input) && call.input_ends) session.input_ends = true;
  if (!session.output.bytes.empty() ||
      (!session.exit_code && session.failure.empty() && now - session.host_seen <= patience))
    return ToUser{session.input.end(), session.output.bytes};

  const Session ended = sessions_.extract(found).mapped();
  if (ended.exit_code) return ToUser{ended.input.end(), {}, ended.exit_code};
  return ended.failure.empty() ? fail("the task's host does not answer", "", "the command may still run")
                               : fail(ended.failure);
}

platform::ExecInput ExecSessions::on_host(HostId host, const platform::ExecOutput& output, Time now) {
  forget_abandoned(now);
  const auto found = sessions_.find(output.session);
  if (found == sessions_.end() || found->second.host != host)
    return {.session = output.session, .closed = true};
  Session& session = found->second;
  session.host_seen = now;
  session.input.take(output.input_taken);
  if (session.output.write(output.offset, output.bytes)) {
    session.exit_code = output.exit_code;
    session.failure = output.failure;
  }
  return {output.session,     session.output.end(), session.input.bytes,
          session.input_ends, session.rows,         session.columns};
}

}  // namespace wattle::coordinator
