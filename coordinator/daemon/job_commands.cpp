#include <fmt/core.h>

#include <algorithm>

#include "coordinator/daemon/request.hpp"
#include "coordinator/logic/dependencies.hpp"
#include "platform/config/job_file.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::size_t jobs_per_page = 200;
constexpr std::size_t longest_request_key = 64;

// Live jobs come from the state machine, and finished ones from the store.
void with_job(const Request& request, const std::function<void(const Job&)>& use) {
  const JobId id{request.body.at("job").get<std::uint64_t>()};
  if (const Job* live = request.services.logic.cluster().find_job(id)) return use(*live);
  std::optional<Job>& finished = request.services.last_finished_job;
  if (!finished || finished->record.id != id) {
    auto stored = read_jobs(request.services.store, id, 1);
    if (!stored) return request.refuse(stored.error());
    if (stored->empty() || stored->front().record.id != id) {
      return request.reject({fmt::format("there is no job {}", number(id)), "", "`wattle jobs` lists them"});
    }
    finished = std::move(stored->front());
  }
  use(*finished);
}

// The state machine judges by the jobs that it still holds.
Result<> check_stored_dependencies(Services& services, const JobSpec& spec) {
  for (const JobId id : spec.after) {
    if (services.logic.cluster().find_job(id) != nullptr) continue;
    const auto stored = read_jobs(services.store, id, 1);
    if (!stored) return fail(stored.error());
    if (stored->empty() || stored->front().record.id != id)
      return fail(fmt::format("there is no job {} to wait for", number(id)), "", "`wattle jobs` lists them");
    if (auto checked = check_can_await(stored->front(), true); !checked) return checked;
  }
  return {};
}

Result<std::optional<JobId>> earlier_submission(Services& services, const std::string& key) {
  if (const auto unstored = services.unstored_requests.find(key);
      unstored != services.unstored_requests.end()) {
    return unstored->second;
  }
  return find_request(services.store, key);
}

void submit(const Request& request) {
  Services& services = request.services;
  const std::string key =
      fmt::format("{}:{}", request.user.owner.uid,
                  request.body.at("request").get<std::string>().substr(0, longest_request_key));
  const auto earlier = earlier_submission(services, key);
  if (!earlier) return request.refuse(earlier.error());
  std::optional<JobId> id = *earlier;
  if (!id) {
    if (const auto slow = services.limits.check_rate(request.user, request.now); !slow)
      return request.refuse(slow.error());
    auto spec =
        platform::parse_job(request.body.at("text").get<std::string>(), request.body.value("file", "job"));
    if (!spec) return request.reject(spec.error());
    if (const auto own = confine_to_submitter(*spec, request.user); !own) return request.refuse(own.error());
    if (const auto light = services.limits.check_backlog(request.user, *spec); !light)
      return request.refuse(light.error());
    if (const auto sound = check_stored_dependencies(services, *spec); !sound)
      return request.reject(sound.error());
    const auto submitted = services.logic.submit(std::move(*spec), request.user.owner, key, request.now);
    if (!submitted) return request.reject(submitted.error());
    services.limits.note(services.logic.cluster().find_job(*submitted)->record);
    id = services.unstored_requests[key] = *submitted;
    note_use_of_key(request, {.job = id, .text = "was submitted from another machine"});
  }
  request.answer_once_stored([&services, key, id] {
    services.unstored_requests.erase(key);
    return Json{{"id", number(*id)}};
  });
}

// Newest first, a page at a time: `newest` names where the page starts.
void list(const Request& request) {
  const Coordinator& logic = request.services.logic;
  const auto& live = logic.cluster().jobs;
  const JobId newest{request.body.value("newest", number(logic.cluster().counters.next_job))};
  const std::size_t most = std::min(jobs_per_page, request.body.value("most", jobs_per_page));
  Json jobs = Json::array();
  if (request.body.value("unfinished", false)) {
    for (auto job = std::make_reverse_iterator(live.upper_bound(newest));
         job != live.rend() && jobs.size() < most; ++job) {
      if (!job->second.record.ended) jobs.push_back(job_summary(logic, job->second, request.now));
    }
    return request.answer(std::move(jobs));
  }
  const auto stored = read_jobs(request.services.store, newest, most);
  if (!stored) return request.refuse(stored.error());
  for (const Job& job : *stored) {
    const Job* fresher = logic.cluster().find_job(job.record.id);
    jobs.push_back(job_summary(logic, fresher != nullptr ? *fresher : job, request.now));
  }
  request.answer(std::move(jobs));
}

void show(const Request& request) {
  with_job(request, [&](const Job& job) {
    const Coordinator& logic = request.services.logic;
    request.answer(request.body.value("tasks", true) ? job_details(logic, job, request.user, request.now)
                                                     : job_summary(logic, job, request.now));
  });
}

void environment(const Request& request) {
  with_own_job(request, [&](const Job& job) {
    Json tasks = Json::array();
    for (const TaskSpec& task : job.record.spec->tasks)
      tasks.push_back({{"name", task.name}, {"env", task.env}});
    request.answer(std::move(tasks));
  });
}

void cancel(const Request& request) {
  with_own_job(request, [&](const Job& job) {
    Json result{{"id", number(job.record.id)}, {"already_finished", job.record.ended.has_value()}};
    request.services.logic.cancel(job.record.id, request.user.actor(), request.now);
    request.answer_once_stored([result = std::move(result)] { return result; });
  });
}

// Those whose logs make up the task's present try, in the order of their ids.
std::vector<AttemptId> attempts_of(const TaskRecord& task) {
  std::vector<AttemptId> attempts = task.moves.earlier;
  if (attempts.empty() || task.attempt > attempts.back())
    attempts.push_back(task.attempt.value_or(AttemptId{}));
  return attempts;
}

// The reader names the attempt and the offset that it has reached; a later attempt starts from 0.
void logs(const Request& request) {
  with_own_job(request, [&](const Job& job) {
    const auto index = request.body.at("task").get<std::uint32_t>();
    if (index >= job.tasks.size()) return request.reject({fmt::format("the job has no task {}", index)});
    const Task& task = job.tasks[index];
    const AttemptId asked{request.body.value("attempt", std::uint64_t{0})};
    const std::uint64_t offset = request.body.value("offset", std::uint64_t{0});
    std::vector<AttemptId> attempts = attempts_of(task.record);
    request.services.logic.want_logs(task.record.id, request.now);

    // An attempt ends only after its log has arrived, so a read that follows its end misses nothing.
    Json result{{"finished", is_over(task.record.state)},
                {"same_program", task.spec->migrate == Migrate::checkpoint && asked >= attempts.front()}};
    request.services.log_worker.run(
        [&store = request.services.logs, attempts = std::move(attempts), asked, offset] {
          return store.read_on(attempts, asked, offset);
        },
        [send = request.send, result = std::move(result),
         ran = task.record.started.has_value()](const Result<LogStore::Piece>& piece) mutable {
          if (!piece) return send(Request::error_line(piece.error(), false), {});
          result["attempt"] = number(piece->attempt);
          result["more"] = piece->more;
          result["evicted"] = ran && piece->evicted;
          result["earlier_evicted"] = piece->earlier_evicted;
          send({{"result", result}}, piece->bytes);
        });
  });
}

}  // namespace

void with_own_job(const Request& request, const std::function<void(const Job&)>& use) {
  with_job(request, [&](const Job& job) {
    if (request.user.controls(job.record)) return use(job);
    request.refuse({fmt::format("job {} belongs to {}", number(job.record.id), job.record.owner.name), "",
                    "only its owner and operators may do that"});
  });
}

void add_job_commands(Commands& commands) {
  commands["job.submit"] = {AccessRole::submit, true, submit};
  commands["job.list"] = {AccessRole::view, false, list};
  commands["job.show"] = {AccessRole::view, false, show};
  // These go by who owns the job.
  commands["job.env"] = {AccessRole::view, false, environment};
  commands["job.cancel"] = {AccessRole::view, true, cancel};
  commands["job.logs"] = {AccessRole::view, false, logs};
}

}  // namespace wattle::coordinator
