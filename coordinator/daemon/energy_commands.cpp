#include "coordinator/daemon/metrics/overview.hpp"
#include "coordinator/daemon/request.hpp"
#include "coordinator/logic/explain.hpp"
#include "history/json.hpp"
#include "history/query.hpp"
#include "platform/clock.hpp"

namespace wattle::coordinator {
namespace {

// Anyone may see jobs and their owners, but not what runs in them, nor what else runs on the hosts.
bool is_public(Grouping by) {
  return by == Grouping::host || by == Grouping::job || by == Grouping::user || by == Grouping::group;
}

void hide_names(HistoryAnswer& answer) {
  for (HostHistory& host : answer.hosts)
    for (KeptOn& kept : host.kept_on)
      if (kept.kind == KeptOn::Kind::container || kept.kind == KeptOn::Kind::login) kept.name = "(hidden)";
}

using States = std::map<std::string, std::string>;

States states_of(const Cluster& cluster) {
  States states;
  for (const Host& host : cluster.hosts)
    if (!host.record.removed) states[host.record.name] = shown_state(host);
  return states;
}

void add_states(const States& states, HistoryAnswer& answer) {
  std::erase_if(answer.hosts, [&](const HostHistory& host) {
    return host.known == Duration::zero() && !states.contains(host.name);
  });
  for (HostHistory& host : answer.hosts)
    host.state = states.contains(host.name) ? states.at(host.name) : "removed";
}

void energy_history(const Request& request) {
  const auto query = history::query_from_json(request.body);
  if (!query) return request.reject(query.error());
  if (const auto sound = history::check(*query); !sound) return request.reject(sound.error());
  const bool operates = request.user.role == AccessRole::operate;
  if (!operates && !is_public(query->by)) {
    return request.refuse(
        {request.user.owner.name + " may not see the names of containers, images and labels", "",
         "group by host, job, user or group; or run it as root, or join the group that the "
         "coordinator's [access] names as operator_group"});
  }
  request.services.energy->ask(
      *query, request.now,
      [&mailbox = request.services.mailbox, send = request.send_bytes, operates,
       states = states_of(request.services.logic.cluster())](Result<HistoryAnswer> answer) {
        if (answer) add_states(states, *answer);
        if (answer && !operates) hide_names(*answer);
        const Json line =
            answer ? Json{{"result", history::to_json(*answer)}} : Request::error_line(answer.error(), false);
        mailbox.post([send, bytes = Request::as_line(line)]() mutable { send(std::move(bytes)); });
      });
}

// A slice at each turn of the loop.
void go_on_with(const std::shared_ptr<Overview>& overview, Services& services,
                const decltype(Request::send)& send) {
  const Time now = platform::now();
  if (overview->step(services.logic, now))
    return send({{"result", overview->head(services.logic, now)}}, overview->lines());
  services.mailbox.post([overview, &services, send] { go_on_with(overview, services, send); });
}

void cluster_overview(const Request& request) {
  go_on_with(std::make_shared<Overview>(request.body.value("rows", Overview::most_rows)), request.services,
             request.send);
}

}  // namespace

void add_energy_commands(Commands& commands) {
  commands["energy.history"] = {AccessRole::view, false, energy_history};
  commands["cluster.overview"] = {AccessRole::view, false, cluster_overview};
}

}  // namespace wattle::coordinator
