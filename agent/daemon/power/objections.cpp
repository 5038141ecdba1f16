#include "agent/daemon/power/objections.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <paths.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "agent/daemon/power/commands.hpp"
#include "agent/daemon/power/users_work.hpp"
#include "agent/daemon/systemd.hpp"
#include "core/text.hpp"
#include "platform/switches/wake_arming.hpp"

namespace wattle::agent {
namespace {

using PowerConfig = platform::AgentConfig::Power;
using Sentences = std::vector<std::string>;

constexpr Duration veto_deadline = 10s;
constexpr std::size_t most_named = 5;
constexpr std::size_t longest_sentence = 300;
constexpr std::size_t id_length = 64;
constexpr std::size_t short_id_length = 12;

Sentences first_few(Sentences sentences, std::string_view more) {
  if (sentences.size() <= most_named) return sentences;
  const std::size_t rest = sentences.size() - most_named;
  sentences.resize(most_named);
  sentences.push_back(fmt::format("{} more {}", rest, more));
  return sentences;
}

class Objections {
 public:
  void add(const Sentences& more) {
    for (const std::string& sentence : more) {
      std::string shown = shortened(sentence, longest_sentence);
      if (!is_among(shown, sentences)) sentences.push_back(std::move(shown));
    }
  }
  void require(const Result<>& checked) {
    if (!checked) add({describe(checked.error())});
  }
  /// What was found, or nothing after an objection.
  template <class Found>
  Found checked(std::string_view what, Result<Found> found) {
    if (!found) add({fmt::format("{} cannot be checked: {}", what, describe(found.error()))});
    return std::move(found).value_or(Found{});
  }

  Sentences sentences;
};

void check_way_back(const PowerConfig& power, const CheckShutdown& check, Objections& objections) {
  if (check.sleep && power.suspend == PowerConfig::Shutdown::logind)
    objections.require(systemd::can_suspend());
  if (!power.wake_interface.empty()) objections.require(platform::require_armed(power.wake_interface));
  if (!check.wake_mac.empty() && power.check_wake_arming)
    objections.require(platform::require_armed(platform::network_interfaces(), check.wake_mac));
}

std::vector<Login> check_locks_and_list_logins(const PowerConfig& power, const Machine& machine, bool sleep,
                                               Objections& objections) {
  std::vector<Login> logins;
  if ((sleep ? power.suspend : power.shutdown) == PowerConfig::Shutdown::logind || systemd::has_logind()) {
    objections.add(first_few(objections.checked("locks", systemd::blocking_locks(sleep)), "locks are held"));
    for (const systemd::Session& session : objections.checked("logins", systemd::open_sessions()))
      logins.push_back({session.user, "session " + session.id});
  }
  // A login that bypasses PAM is unknown to logind.
  for (Login& login : objections.checked("logins", logins_in_utmp(_PATH_UTMP, machine.roots.procfs)))
    logins.push_back(std::move(login));
  return logins;
}

}  // namespace

Sentences find_objections(const platform::AgentConfig& config, const Machine& machine,
                          const CheckShutdown& check, const ContainerNames& names,
                          const std::function<EngineResult<Survey>()>& ask_engine) {
  const PowerConfig& power = config.power;
  Objections objections;
  if (!power.veto_command.empty())
    objections.require(run_site_command(power.veto_command, veto_deadline, "the veto command objects"));
  check_way_back(power, check, objections);
  const auto survey = ask_engine();
  const auto logins = config.confined()
                          ? std::vector<Login>{}
                          : check_locks_and_list_logins(power, machine, check.sleep, objections);
  const auto processes =
      objections.checked("processes", list_processes(machine.roots.procfs, machine.group, ::getpid()));
  objections.add(first_few(users_objections(logins, processes, power.ignore_processes), "are at work"));
  objections.add(container_objections(power.ignore_containers, survey, processes, names));
  return objections.sentences;
}

Sentences container_objections(const Sentences& ignored, const EngineResult<Survey>& survey,
                               const std::vector<Process>& processes, const ContainerNames& names) {
  ContainerNames foreign;
  for (const Process& process : processes) {
    const auto id = container_of(process);
    if (!id) continue;
    const auto known = names.find(*id);
    foreign[*id] = known != names.end()
                       ? known->second
                       : id->substr(0, id->size() == id_length ? short_id_length : id->size());
  }
  std::set<std::string> running;
  if (survey) {
    for (const Survey::Foreign& listed : survey->foreign) foreign[listed.id] = listed.name;
    for (const Survey::Own& own : survey->own)
      if (own.running) running.insert(container_name(own.attempt));
  }
  for (const auto& entry : foreign) {
    const auto matches = [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), entry.second.c_str(), 0) == 0;
    };
    if (std::ranges::none_of(ignored, matches)) running.insert(entry.second);
  }

  Sentences objections;
  for (const std::string& name : running)
    objections.push_back(fmt::format("the container {} is running", name));
  objections = first_few(std::move(objections), "are running");
  if (!survey)
    objections.push_back("the engine cannot be asked what runs: " + describe(survey.error().error));
  return objections;
}

}  // namespace wattle::agent
