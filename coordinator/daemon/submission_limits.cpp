#include "coordinator/daemon/submission_limits.hpp"

#include <fmt/core.h>

#include "platform/transport/blobs.hpp"

namespace wattle::coordinator {
namespace {

std::size_t weight_of(const JobSpec& spec) {
  std::size_t weight = platform::to_blob(spec).size() / 1024;
  for (const TaskSpec& task : spec.tasks) weight += task.count;
  for (const Link& link : spec.links)
    weight += std::size_t{spec.tasks[link.first].count} * spec.tasks[link.second].count / 32;
  return weight;
}

}  // namespace

Result<> SubmissionLimits::check_rate(const User& user, Time now) {
  if (user.role == AccessRole::operate) return {};
  constexpr Duration cost = Duration{1s} / most_per_second;
  Time& paid_until = paid_until_[user.owner.uid];
  if (paid_until >= now + cost * most_at_once)
    return fail(
        fmt::format("the user {} submits more than {} jobs a second", user.owner.name, most_per_second), "",
        "slow down, or make one job of many, with --array");
  paid_until = std::max(paid_until, now) + cost;
  return {};
}

Result<> SubmissionLimits::check_backlog(const User& user, const JobSpec& spec) const {
  const auto backlog = backlogs_.find(user.owner.uid);
  if (user.role == AccessRole::operate || backlog == backlogs_.end() ||
      backlog->second + weight_of(spec) <= most_weight)
    return {};
  return fail(
      fmt::format("the user {} would have more than {} unfinished tasks", user.owner.name, most_weight),
      "each KiB of a job file counts as one more", "wait for some, or cancel them");
}

void SubmissionLimits::note(const JobRecord& job) {
  if (job.owner.uid == 0) return;
  if (job.ended) {
    if (const auto entry = weights_.extract(job.id)) backlogs_[job.owner.uid] -= entry.mapped();
  } else if (!weights_.contains(job.id)) {
    backlogs_[job.owner.uid] += weights_[job.id] = weight_of(*job.spec);
  }
}

}  // namespace wattle::coordinator
