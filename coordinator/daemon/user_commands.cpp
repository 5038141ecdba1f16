// What users have of the cluster: their shares, their caps and the hosts that they reserve.

#include "coordinator/daemon/request.hpp"
#include "coordinator/logic/users/caps.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"

namespace wattle::coordinator {
namespace {

Json holding_details(const Holding& held) {
  return {{"tasks", held.tasks},
          {"cores", core_count(held.resources.cores)},
          {"memory_bytes", held.resources.memory.value},
          {"gpus", held.resources.gpus}};
}

Json cap_details(const Cap* cap) {
  if (cap == nullptr) return {};
  const auto count = [](const std::optional<std::int64_t>& most) { return most ? Json(*most) : Json(); };
  return {{"tasks", count(cap->tasks)},
          {"cores", cap->cores ? Json(core_count(*cap->cores)) : Json()},
          {"memory_bytes", cap->memory ? Json(cap->memory->value) : Json()},
          {"gpus", count(cap->gpus)},
          {"reservations", count(cap->reservations)}};
}

void users(const Request& request) {
  struct Unfinished {
    Account account;
    std::size_t waiting = 0;
  };
  const Cluster& cluster = request.services.logic.cluster();
  std::map<std::uint32_t, Unfinished> by_uid;
  for (const auto& [uid, account] : cluster.accounts.all()) by_uid[uid].account = account;
  for (const auto& [id, job] : cluster.jobs) {
    Unfinished& user = by_uid[job.record.owner.uid];
    user.account.record.name = job.record.owner.name;
    for (const Task& task : job.tasks) {
      user.waiting += task.record.state == TaskState::queued ? 1 : 0;
      if (is_on_host(task.record.state))
        user.account.record.gpu_energy += task.record.consumed.gpu_energy.value_or(Joules{});
    }
  }
  const Accounts::Measure measure = cluster.measure(request.now);
  std::multimap<double, Json> by_turn;
  for (const auto& [uid, user] : by_uid) {
    by_turn.emplace(cluster.accounts.standing(uid, measure),
                    Json{{"name", user.account.record.name},
                         {"uid", uid},
                         {"held", holding_details(user.account.held)},
                         {"cap", cap_details(cap_of_user(cluster.caps, uid))},
                         {"tasks_waiting", user.waiting},
                         {"recent_share", Accounts::recent_share(user.account, measure)},
                         {"gpu_joules", user.account.record.gpu_energy.value}});
  }
  Json answer{{"users", Json::array()}, {"groups", Json::array()}};
  for (auto& entry : by_turn) answer["users"].push_back(std::move(entry.second));
  for (const Cap& cap : cluster.caps)
    if (cap.over == Cap::Over::group)
      answer["groups"].push_back({{"name", cap.name},
                                  {"held", holding_details(cluster.accounts.of_group(cap.id))},
                                  {"cap", cap_details(&cap)}});
  request.answer(std::move(answer));
}

void answer_with_hosts(const Request& request, const Result<std::vector<HostId>>& hosts) {
  if (!hosts) return request.refuse(hosts.error());
  for (const HostId id : *hosts)
    note_use_of_key(request, {.host = request.services.logic.cluster().host(id).name(),
                              .text = "had a reservation changed from another machine"});
  request.answer_once_stored([&logic = request.services.logic, ids = *hosts, user = request.user] {
    Json list = Json::array();
    for (const HostId id : ids)
      list.push_back(host_details(logic, logic.cluster().host(id), user, platform::now()));
    return list;
  });
}

void reserve(const Request& request) {
  const Json& body = request.body;
  const auto span = parse_duration(body.at("for").get<std::string>());
  if (!span) return request.reject(span.error());
  const std::uint32_t count = body.value("count", 1U);
  const LeaseWish wish{.target = body.at("target"),
                       .span = *span,
                       .hosts = count,
                       .least_hosts = body.value("least", count),
                       .by_operator = request.user.role == AccessRole::operate,
                       .reason = body.value("reason", "")};
  if (*span < 1s || count == 0)
    return request.reject({"that would reserve nothing", "", "ask for at least one host and one second"});
  answer_with_hosts(request, request.services.logic.reserve(request.user.owner, wish, request.now));
}

void release(const Request& request) {
  const bool everyones = request.body.value("all", false);
  if (everyones && request.user.role != AccessRole::operate)
    return request.refuse({"only an operator may end others' reservations", "", "leave --all out"});
  answer_with_hosts(
      request, request.services.logic.release(
                   request.user.owner, request.body.at("target").get<std::string>(), everyones, request.now));
}

}  // namespace

void add_user_commands(Commands& commands) {
  commands["users"] = {AccessRole::view, false, users};
  commands["host.reserve"] = {AccessRole::submit, true, reserve};
  commands["host.release"] = {AccessRole::submit, true, release};
}

}  // namespace wattle::coordinator
