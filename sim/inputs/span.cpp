#include "sim/inputs/span.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "sim/inputs/log.hpp"

namespace wattle::sim {
namespace {

/// A clock that gets this far counts Unix time. Others count from the start of their log.
constexpr Time earliest_date = std::chrono::sys_days(std::chrono::year(1990) / 1 / 1);
constexpr Duration longest_usual_lull = std::chrono::weeks(1);
constexpr std::string_view consequence =
    "Hosts that are always on are charged for all that time, which swells any saving.";

/// What would happen if each job started as it arrived.
struct Outline {
  Duration lull{};  ///< The longest stretch with no job.
  std::size_t jobs_before_lull = 0;
  const WorkloadJob* ends_last = nullptr;
  Time end;
  Time end_of_others;
};

Outline outline_of(const std::vector<WorkloadJob>& jobs) {
  Outline outline{.ends_last = jobs.data()};
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    if (const Duration lull = jobs[place].arrival - outline.end; lull > outline.lull) {
      outline.lull = lull;
      outline.jobs_before_lull = place;
    }
    const Time end = jobs[place].arrival + jobs[place].longest_runtime();
    outline.end_of_others = std::max(outline.end_of_others, std::min(end, outline.end));
    if (end > outline.end) outline.ends_last = &jobs[place];
    outline.end = std::max(outline.end, end);
  }
  return outline;
}

}  // namespace

void explain_span(Study& study, Duration origin) {
  const std::vector<WorkloadJob>& jobs = study.workload->jobs;
  if (jobs.empty()) return;
  const Outline outline = outline_of(jobs);
  const Duration span = outline.end - Time{};
  const bool has_dates = jobs.back().arrival + origin >= earliest_date;
  const auto when = [&](Time time) {
    return has_dates ? to_text(Time{std::chrono::floor<std::chrono::seconds>(time + origin)})
                     : rounded((time + origin).time_since_epoch());
  };
  const auto arrival = [&](std::size_t place) {
    const WorkloadJob& job = jobs[place];
    return fmt::format("job {} at {}", job.name.empty() ? std::to_string(place + 1) : in_quotes(job.name),
                       when(job.arrival));
  };
  const auto is_absurd = [&](Duration part) { return part > longest_usual_lull && part > span / 2; };

  study.assumptions.insert(
      study.assumptions.begin(),
      fmt::format("The input spans {}{}.", rounded(span),
                  has_dates ? fmt::format(", from {} to {}", when(Time{}), when(outline.end)) : ""));
  if (is_absurd(outline.lull)) {
    const std::size_t before = outline.jobs_before_lull;
    const std::size_t after = jobs.size() - before;
    const bool stray_is_early = before > 0 && before < after;
    std::string side =
        stray_is_early
            ? fmt::format("Before it there is only {}, up to {}", counted(before, "job"), arrival(before - 1))
            : fmt::format("After it there is only {}, from {}", counted(after, "job"), arrival(before));
    if (before == after) side += "; before it comes " + arrival(before - 1);
    study.warnings.push_back(fmt::format(
        "No job runs or arrives in a stretch of {}, of the input's {}. {}. {} If that time is wrong, "
        "correct it or remove the job; if not, give each part on its own.",
        rounded(outline.lull), rounded(span), side, consequence));
  } else if (const Duration alone = outline.end - std::max(outline.end_of_others, outline.ends_last->arrival);
             jobs.size() > 1 && outline.ends_last->kind == JobKind::batch && is_absurd(alone)) {
    study.warnings.push_back(
        fmt::format("For the last {} of the input's {}, all that runs is {}. {} If its end or run time is "
                    "wrong, correct it.",
                    rounded(alone), rounded(span), arrival(outline.ends_last - jobs.data()), consequence));
  }
}

}  // namespace wattle::sim
