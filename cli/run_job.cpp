#include "cli/run_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <ranges>
#include <sstream>

#include "cli/client.hpp"
#include "core/text.hpp"
#include "platform/config/env_file.hpp"
#include "platform/config/job_file.hpp"

namespace wattle::cli {
namespace {

class Faults {
 public:
  /// Nothing if the flag is absent, or faulty.
  template <class T>
  std::optional<T> read(std::string_view flag, const std::string& text,
                        Result<T> (*parse)(std::string_view)) {
    if (text.empty()) return std::nullopt;
    Result<T> value = parse(text);
    if (value) return std::move(*value);
    add(flag, describe(value.error()));
    return std::nullopt;
  }
  template <class T>
  std::vector<T> read(std::string_view flag, const std::vector<std::string>& texts,
                      Result<T> (*parse)(std::string_view)) {
    std::vector<T> values;
    for (const std::string& text : texts) {
      if (auto value = read(flag, text, parse)) values.push_back(std::move(*value));
    }
    return values;
  }
  void add(std::string_view flag, std::string_view fault) {
    lines.push_back(fmt::format("{}: {}", flag, printable(fault)));
  }

  std::vector<std::string> lines;
};

// As with docker, a bare name takes its value from this environment, which keeps a secret out of `ps`.
Labels environment_from(const std::vector<std::string>& settings) {
  Labels env;
  for (const std::string& setting : settings) {
    if (const std::size_t equals = setting.find('='); equals != std::string::npos) {
      env[setting.substr(0, equals)] = setting.substr(equals + 1);
    } else if (const char* value = std::getenv(setting.c_str())) {
      env[setting] = value;
    }
  }
  return env;
}

// As with docker, a bare name has an empty value.
Labels container_labels_from(const std::vector<std::string>& settings) {
  Labels labels;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    labels[setting.substr(0, equals)] = equals == std::string::npos ? "" : setting.substr(equals + 1);
  }
  return labels;
}

Labels labels_from(const std::vector<std::string>& settings, Faults& faults) {
  Labels labels;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos)
      faults.add("--host-label", fmt::format("\"{}\" has no value; write NAME=VALUE", setting));
    labels[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return labels;
}

// "example/blender:4" gives "blender".
std::string name_from(std::string_view image) {
  image = image.substr(0, image.find('@'));
  image.remove_prefix(image.rfind('/') + 1);
  image = image.substr(0, image.find(':'));
  return std::string(is_name(image) ? image : "job");
}

void read_deadline(const std::string& text, JobSpec& job, Faults& faults) {
  if (text.find(':') == std::string::npos) {
    job.due_in = faults.read("--deadline", text, parse_duration);
  } else {
    job.due_at = faults.read("--deadline", text, parse_time);
  }
}

Result<std::int32_t> parse_gpus(std::string_view text) {
  if (const auto count = parse_whole_number(text, 0, most_gpus)) return *count;
  return fail(in_quotes(text) + " is not a number of GPUs", "",
              "say how many, like --gpus 1; wattle chooses which");
}

Result<std::int32_t> parse_priority(std::string_view text) {
  const bool lowers = text.starts_with('-');
  const auto size =
      parse_whole_number(text.substr(lowers || text.starts_with('+') ? 1 : 0), 0, highest_priority);
  if (!size)
    return fail(fmt::format("{0} is not a number from -{1} to {1}", in_quotes(text), highest_priority));
  return static_cast<std::int32_t>(*size) * (lowers ? -1 : 1);
}

Result<std::vector<JobId>> parse_jobs(std::string_view text) {
  std::vector<JobId> jobs;
  for (const std::string_view part : split(text, ',')) {
    const auto id = parse_job_id(part);
    if (!id) return fail(id.error().error);
    jobs.push_back(JobId{*id});
  }
  return jobs;
}

struct Array {
  std::uint32_t first = 0;
  std::uint32_t count = 1;
  std::optional<std::uint32_t> at_once;
};

Result<Array> parse_array(std::string_view text) {
  const auto parts = split(text, '%');
  const auto ends = split(parts.front(), '-');
  const auto first = parse_whole_number(ends.front(), 0, INT32_MAX);
  const auto last = parse_whole_number(ends.back(), 0, INT32_MAX);
  const auto at_once = parse_whole_number(parts.size() > 1 ? parts.back() : "1", 1, INT32_MAX);
  if (!first || !last || !at_once || *last < *first || ends.size() > 2 || parts.size() > 2)
    return fail(in_quotes(text) + " is not an array", "",
                "write 100 for 0 to 99, or 1-100, or 1-100%10 for ten at once");
  return Array{ends.size() == 1 ? 0 : *first, ends.size() == 1 ? *first : *last - *first + 1,
               parts.size() > 1 ? std::optional(*at_once) : std::nullopt};
}

std::optional<HealthCheck> health_from(const HealthFlags& flags, Faults& faults) {
  const HealthCheck usual;
  HealthCheck health{
      .interval = faults.read("--health-interval", flags.interval, parse_duration).value_or(usual.interval),
      .timeout = faults.read("--health-timeout", flags.timeout, parse_duration).value_or(usual.timeout),
      .start_period = faults.read("--health-start-period", flags.start_period, parse_duration)
                          .value_or(usual.start_period),
      .retries = flags.retries};
  if (!flags.command.empty()) health.command = {"/bin/sh", "-c", flags.command};
  return health == usual ? std::nullopt : std::optional(health);
}

void apply(const SubmissionFlags& flags, JobSpec& job, Faults& faults) {
  job.priority = faults.read("--priority", flags.priority, parse_priority).value_or(job.priority);
  const auto await = [&](std::string_view flag, const std::vector<std::string>& lists,
                         std::vector<JobId>& jobs) {
    // As from `--after "$(wattle submit …)"`, where that failed.
    if (is_among("", lists)) faults.add(flag, "it names no job");
    for (const std::vector<JobId>& ids : faults.read(flag, lists, parse_jobs))
      jobs.insert(jobs.end(), ids.begin(), ids.end());
  };
  await("--after", flags.after, job.after);
  await("--after-any", flags.after_any, job.after_any);
  // As with docker, a later file outranks an earlier one, and a task's own variables outrank both.
  for (const std::string& file : std::views::reverse(flags.env_files)) {
    const auto env = platform::read_env_file(file);
    if (!env) faults.add("--env-file", describe(env.error()));
    for (TaskSpec& task : job.tasks) task.env.merge(env.value_or(Labels{}));
  }
}

// "flags:7: task.cores: …" speaks of a file that the user never saw.
std::string in_terms_of_flags(const std::string& fault) {
  static const Labels flag_for{{"name", "--name"},
                               {"deadline", "--deadline"},
                               {"task.cores", "--cpus"},
                               {"task.max_cores", "--max-cpus"},
                               {"task.memory", "--memory"},
                               {"task.runtime", "--runtime"},
                               {"task.time_limit", "--time-limit"},
                               {"task.retries", "--retries"},
                               {"task.env", "--env"},
                               {"task.mounts", "--volume"},
                               {"task.devices", "--device"},
                               {"task.ports", "--publish"},
                               {"task.user", "--user"},
                               {"task.host_labels", "--host-label"},
                               {"task.labels", "--label"},
                               {"task.gpus", "--gpus"},
                               {"task.migrate", "--migrate"},
                               {"task.workdir", "--workdir"},
                               {"task.shm_size", "--shm-size"},
                               {"task.count", "--array"},
                               {"task.first_index", "--array"},
                               {"max_parallel", "--array"},
                               {"after", "--after"},
                               {"after_any", "--after-any"},
                               {"task.health_command", "--health-cmd"},
                               {"task.health_interval", "--health-interval"},
                               {"task.health_timeout", "--health-timeout"},
                               {"task.health_retries", "--health-retries"},
                               {"task.image", "IMAGE"}};
  const std::string line = fault.substr(fault.find(' ') + 1);
  const auto flag = flag_for.find(line.substr(0, line.find(':')));
  return flag == flag_for.end() ? line : flag->second + line.substr(flag->first.size());
}

Error in_terms_of_flags(const Error& error) {
  std::vector<std::string> lines;
  std::istringstream text(error.what);
  for (std::string line; std::getline(text, line);) lines.push_back(in_terms_of_flags(line));
  return {fmt::format("{}", fmt::join(lines, "\n")), error.cause, error.cure};
}

Result<std::string> checked_text(JobSpec job, const SubmissionFlags& flags, Faults faults) {
  apply(flags, job, faults);
  if (!faults.lines.empty()) return fail(fmt::format("{}", fmt::join(faults.lines, "\n")));
  std::string text = platform::to_toml(job);
  if (const auto checked = platform::parse_job(text, "flags"); !checked)
    return fail(in_terms_of_flags(checked.error()));
  return text;
}

}  // namespace

void SubmissionFlags::declare(Options command) {
  command.values("--env-file", env_files, "FILE",
                 "Add the variables in a file of NAME=VALUE lines; a task's own win");
  command.values("--after", after, "JOB", "Start once that job has succeeded, and fail if it does not");
  command.values("--after-any", after_any, "JOB", "Start once that job has ended, in any way");
  command.value("--priority", priority, "N", "From -100 to 100 (0); only operators may go above 0");
}

Result<std::string> job_file_for(JobSpec job, const SubmissionFlags& flags) {
  return checked_text(std::move(job), flags, {});
}

Result<std::string> job_file_for(const RunFlags& flags) {
  if (flags.words.empty())
    return fail("name an image to run", "", "for example: wattle run --cpus 2 IMAGE COMMAND");
  // An image's entry point may well take options, so this is no error.
  if (flags.words.size() > 1 &&
      is_among(flags.words[1].substr(0, flags.words[1].find('=')),
               {"--cpus", "--gpus", "--memory", "--shm-size", "--env-file", "--array", "--after"}))
    fmt::print(stderr,
               "wattle: {} follows the image, so it goes to the container; wattle's own options come first\n",
               printable(flags.words[1]));
  Faults faults;
  TaskSpec task{
      .name = "main", .image = flags.words.front(), .command = {flags.words.begin() + 1, flags.words.end()}};
  task.cores = faults.read("--cpus", flags.cpus, parse_cores).value_or(task.cores);
  task.max_cores = faults.read("--max-cpus", flags.max_cpus, parse_cores);
  task.memory = faults.read("--memory", flags.memory, parse_bytes).value_or(task.memory);
  task.runtime = faults.read("--runtime", flags.runtime, parse_duration);
  task.time_limit = faults.read("--time-limit", flags.time_limit, parse_duration);
  task.retries = flags.retries;
  task.migrate = faults.read("--migrate", flags.migrate, platform::parse_migrate).value_or(task.migrate);
  task.env = environment_from(flags.env);
  task.mounts = faults.read("--volume", flags.volumes, platform::parse_mount);
  task.devices = flags.devices;
  task.ports = faults.read("--publish", flags.ports, platform::parse_port);
  task.user = flags.user;
  task.host_labels = labels_from(flags.host_labels, faults);
  task.labels = container_labels_from(flags.labels);
  task.gpus = faults.read("--gpus", flags.gpus, parse_gpus).value_or(0);
  task.workdir = flags.workdir;
  task.shm_size = faults.read("--shm-size", flags.shm_size, parse_bytes);
  task.health = health_from(flags.health, faults);
  const Array array = faults.read("--array", flags.array, parse_array).value_or(Array{});
  task.first_index = array.first;
  task.count = array.count;

  JobSpec job{.name = flags.name.empty() ? name_from(task.image) : flags.name,
              .kind = flags.service ? JobKind::service : JobKind::batch,
              .on_full = flags.reject_if_full ? OnFull::reject : OnFull::wait,
              .tasks = {task},
              .max_parallel = array.at_once};
  read_deadline(flags.deadline, job, faults);
  return checked_text(std::move(job), flags.submission, std::move(faults));
}

}  // namespace wattle::cli
