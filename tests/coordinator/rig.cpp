#include "tests/coordinator/rig.hpp"

#include <algorithm>

#include "coordinator/logic/explain.hpp"

namespace wattle::test {

TaskSpec task(Cores cores, Duration runtime, Bytes memory, std::string image) {
  return {.name = "work", .image = std::move(image), .cores = cores, .memory = memory, .runtime = runtime};
}

JobSpec job_of(std::vector<TaskSpec> tasks) { return {.name = "test", .tasks = std::move(tasks)}; }

JobId Rig::submit(JobSpec spec, const Owner& owner) {
  const JobId id = must(logic().submit(std::move(spec), owner, "", now));
  REQUIRE(run_until([&] { return disk.jobs.contains(id); }));
  return id;
}

std::string Rig::refusal_of(JobSpec spec, const Owner& owner) {
  const auto result = logic().submit(std::move(spec), owner, "", now);
  return result ? "accepted" : describe(result.error());
}

void Rig::set(std::string_view key, std::string_view value) {
  must(logic().set(key, value, "operator", now));
}

Job Rig::stored(JobId id) const {
  std::vector<TaskRecord> tasks;
  for (auto entry = disk.tasks.lower_bound({id}); entry != disk.tasks.end() && entry->first.job == id;
       ++entry) {
    tasks.push_back(entry->second);
  }
  return Job(disk.jobs.at(id), tasks);
}

int Rig::count_events(std::string_view kind) const {
  return static_cast<int>(std::count_if(disk.events.begin(), disk.events.end(),
                                        [&](const Event& event) { return event.kind == kind; }));
}

std::string Rig::explain(JobId id) {
  const Job* live = logic().cluster().find_job(id);
  return coordinator::explain(logic(), live != nullptr ? *live : stored(id), now);
}

std::string Rig::explain(const Node& node) { return coordinator::explain(logic(), host(node), now); }

}  // namespace wattle::test
