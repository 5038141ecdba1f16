#include "cli/report/history_source.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/client.hpp"
#include "cli/report/question.hpp"
#include "core/text.hpp"
#include "history/json.hpp"
#include "history/query.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/config/agent_paths.hpp"

namespace wattle::cli {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable) || unreadable == std::errc::permission_denied;
}

/// A user's own agent comes before the system's.
fs::path usual_state_folder() {
  const fs::path own = platform::own_agent_state();
  return is_there(own) ? own : platform::system_agent_state;
}

Result<fs::path> state_folder_of(const SourceFlags& flags) {
  if (!flags.state_dir.empty()) return flags.state_dir;
  const fs::path file = flags.config.empty() ? platform::usual_agent_config : flags.config;
  if (flags.config.empty() && ::access(file.c_str(), R_OK) != 0) return usual_state_folder();
  return platform::read_agent_config(file).map(
      [](const platform::AgentConfig& config) { return config.state_dir.value_or(usual_state_folder()); });
}

HistorySource from_folder(const fs::path& folder) {
  return {.origin = folder, .ask = [folder](const HistoryQuery& query) {
            return history::query_file(folder, query).map_error([](const Error& error) {
              return Failure{error};
            });
          }};
}

HistorySource from_coordinator(const Globals& globals) {
  return {
      .cluster = true,
      .origin = Client(globals).place(),
      .ask = [globals](const HistoryQuery& query) -> Fallible<HistoryAnswer> {
        Client client(globals);
        client.wait_up_to(30min);  // It reads one host after the other.
        const auto json = client.call("energy.history", history::to_json(query));
        if (!json) return failed(json.error());
        return history::answer_from_json(*json).map_error([](const Error& error) { return Failure{error}; });
      }};
}

/// A name that the history lacks is bad input, whether it refuses the question or leaves the host out.
Fallible<HistoryAnswer> ask_checked(const HistorySource& source, HistoryQuery query) {
  auto answer = source.ask(query);
  const std::vector<std::string> names = std::exchange(query.hosts, {});
  if (names.empty()) return answer;
  const auto known = answer ? answer : source.ask(query);
  for (const std::string& name : names) {
    if (!known || std::ranges::count(known->hosts, name, &HostHistory::name) > 0) continue;
    return bad_input({"--host", fmt::format("the history has no host {} in this period", in_quotes(name)),
                      "`wattle report --by host` lists those that it has"});
  }
  return answer;
}

/// A host that was off all through the period showed its idle power only before it.
Fallible<std::vector<HostHistory>> earlier_readings(const HistorySource& source,
                                                    const HistoryAnswer& answer) {
  constexpr std::chrono::days year(365);
  HistoryQuery query{
      .from = std::max(answer.from - year, Time{}), .to = answer.from, .step = year, .by = Grouping::host};
  for (const HostHistory& host : answer.hosts)
    if (host.energy.empty() && host.off_by_wattle > Duration{}) query.hosts.push_back(host.name);
  if (query.hosts.empty() || query.from >= query.to) return {};
  return source.ask(query).map([](HistoryAnswer before) { return std::move(before.hosts); });
}

/// The history applies the series, since only it has each minute. It widens a period by up to a day.
Result<> add_series(const report::Rates& rates, HistoryQuery& query) {
  // Two series of this many fit into a request to the coordinator.
  constexpr std::size_t most_steps = 60'000;
  const Tariffs tariffs = rates.tariffs();
  const Time from = std::max(query.from - 24h, Time{});
  if (tariffs.price) query.price = tariffs.price->steps_between(from, query.to + 24h);
  if (tariffs.carbon) query.carbon = tariffs.carbon->steps_between(from, query.to + 24h);
  if (std::max(query.price.size(), query.carbon.size()) <= most_steps) return {};
  return fail(fmt::format("a series changes more than {} times in the period", most_steps), "",
              "give a shorter period, or a series of longer steps");
}

/// Ten minutes of history would be a sliver in a month's steps.
Fallible<void> close_in(const HistorySource& source, HistoryQuery query, std::vector<HistoryStep>& timeline) {
  for (;;) {
    std::erase_if(timeline, [](const HistoryStep& step) { return step.observed + step.off == Duration{}; });
    if (timeline.empty()) return {};
    query.from = timeline.front().start;
    query.to = std::min(query.to, timeline.back().start + timeline.back().length);
    const Duration finer = step_for(query.to - query.from);
    if (finer >= query.step || query.from >= query.to) return {};
    query.step = finer;
    auto answer = source.ask(query);
    if (!answer) return failed(answer.error());
    timeline = std::move(answer->timeline);
  }
}

}  // namespace

void SourceFlags::declare(Options command) {
  command.flag("--cluster", cluster, "Ask the coordinator; the default where its socket exists");
  command.flag("--local", local, "Read the history of this host's agent");
  command.value("--state-dir", state_dir, "DIR", "The agent's state folder; implies --local");
  command.value("--config", config, "FILE", "The agent's configuration, for its state_dir; implies --local");
}

Fallible<HistorySource> SourceFlags::source(const Globals& globals) const {
  const bool wants_local = local || !state_dir.empty() || !config.empty();
  if (wants_local && cluster)
    return bad_input(
        {"--cluster does not go with --local, --state-dir or --config", "", "give one or the other"});
  const Client client(globals);
  const bool has_coordinator =
      !globals.socket.empty() || !client.key_file().empty() || is_there(client.socket());
  if (!wants_local && (cluster || has_coordinator)) return from_coordinator(globals);
  const auto folder = state_folder_of(*this);
  if (!folder) return bad_input(folder.error());
  return from_folder(*folder);
}

Fallible<report::EnergyReport> gather(const HistorySource& source, report::ReportRequest request,
                                      bool with_charts) {
  request.cluster = source.cluster;
  request.origin = source.origin;
  if (auto added = add_series(request.rates, request.query); !added) return bad_input(added.error());
  auto answer = ask_checked(source, request.query);
  if (!answer) return failed(answer.error());
  if (!answer->has_worth && (request.rates.price_series || request.rates.carbon_series))
    return failed({{"the coordinator is too old to apply a series", "", "upgrade it, or give flat rates"}});
  const auto earlier = earlier_readings(source, *answer);
  if (!earlier) return failed(earlier.error());
  if (with_charts) {
    if (const auto closer = close_in(source, request.query, answer->timeline); !closer)
      return failed(closer.error());
  }
  return report::make_report(std::move(request), std::move(*answer), *earlier);
}

}  // namespace wattle::cli
