#include "cli/run_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <sstream>

#include "core/text.hpp"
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

}  // namespace

Result<std::string> job_file_for(const RunFlags& flags) {
  if (flags.words.empty())
    return fail("name an image to run", "", "for example: wattle run --cpus 2 IMAGE COMMAND");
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

  JobSpec job{.name = flags.name.empty() ? name_from(task.image) : flags.name,
              .kind = flags.service ? JobKind::service : JobKind::batch,
              .on_full = flags.reject_if_full ? OnFull::reject : OnFull::wait,
              .tasks = {task}};
  read_deadline(flags.deadline, job, faults);
  if (!faults.lines.empty()) return fail(fmt::format("{}", fmt::join(faults.lines, "\n")));

  std::string text = platform::to_toml(job);
  if (const auto checked = platform::parse_job(text, "flags"); !checked)
    return fail(in_terms_of_flags(checked.error()));
  return text;
}

}  // namespace wattle::cli
