#include "platform/config/job_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "platform/config/job_file_words.hpp"
#include "platform/config/toml_reader.hpp"

namespace wattle::platform {
namespace {

constexpr std::int64_t most_retries = 1000;
constexpr std::int64_t highest_first_index = 1'000'000'000;
constexpr std::size_t most_awaited_jobs = 1000;
constexpr std::size_t longest_job_name = 200;
constexpr std::size_t longest_word = 512;

bool is_word(std::string_view text) {
  return !text.empty() && text.size() <= longest_word &&
         std::all_of(text.begin(), text.end(), [](char c) { return c > ' ' && c < 0x7f; });
}

/// The characters of a reference, none of which means anything in a URL's query or can climb its path.
bool is_image(std::string_view text) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-/:@";
  return is_word(text) && is_name(text.substr(0, 1)) && text.find("..") == std::string_view::npos &&
         lower_case(text).find_first_not_of(allowed) == std::string::npos;
}

Result<Duration> parse_positive_duration(std::string_view text) {
  auto span = parse_duration(text);
  if (span && *span == Duration::zero())
    return fail("it is zero", {}, "give a longer one, or leave the key out");
  return span;
}

Result<Cores> parse_task_cores(std::string_view text) {
  auto cores = parse_cores(text);
  if (cores && (*cores < core_step || cores->value % core_step.value != 0))
    return fail(fmt::format("{} cannot be a CPU limit", to_text(*cores)), {},
                fmt::format("give at least {0} cores, in steps of {0}", to_text(core_step)));
  return cores;
}

Result<Bytes> parse_task_memory(std::string_view text) {
  auto memory = parse_bytes(text);
  if (memory && *memory < least_task_memory)
    return fail(fmt::format("no container starts in {}", to_text(*memory)), {},
                "give at least " + to_text(least_task_memory));
  return memory;
}

using Deadline = std::pair<std::optional<Duration>, std::optional<Time>>;

Result<Deadline> parse_deadline(std::string_view text) {
  const bool looks_like_a_time = text.find_first_of("-:", 1) != std::string_view::npos;
  if (looks_like_a_time) return parse_time(text).map([](Time time) { return Deadline{std::nullopt, time}; });
  return parse_positive_duration(text).map([](Duration span) { return Deadline{span, std::nullopt}; });
}

template <class T>
std::vector<T> parsed_list(const TomlTable& table, std::string_view key,
                           Result<T> (*parse)(std::string_view)) {
  std::vector<T> items;
  for (const std::string& text : table.list(key).value_or(std::vector<std::string>{})) {
    auto item = parse(text);
    if (item)
      items.push_back(std::move(*item));
    else
      table.fault(key, item.error());
  }
  return items;
}

void read_needs(const TomlTable& table, JobKind kind, TaskSpec& task) {
  const auto cores = table.parsed("cores", parse_task_cores);
  task.cores = cores.value_or(task.cores);
  task.max_cores = table.parsed("max_cores", parse_task_cores);
  if (task.max_cores && *task.max_cores < task.cores && (cores || !table.has("cores")))
    table.fault("max_cores", fmt::format("it is below cores, which is {}", to_text(task.cores)),
                "raise it, or lower cores");
  task.memory = table.parsed("memory", parse_task_memory).value_or(task.memory);
  task.runtime = table.parsed("runtime", parse_positive_duration);
  task.time_limit = table.parsed("time_limit", parse_positive_duration);
  if (kind == JobKind::service && task.runtime)
    table.fault("runtime", "a service has no end", "remove it, or make the job's kind \"batch\"");
  task.retries = static_cast<std::uint32_t>(table.integer("retries", 0, most_retries).value_or(0));
  task.migrate = static_cast<Migrate>(table.choice("migrate", migrate_names).value_or(0));
  task.host_labels = table.text_map("host_labels").value_or(Labels{});
  task.gpus = static_cast<std::int32_t>(table.integer("gpus", 0, most_gpus).value_or(0));
  if (task.gpus > 0 && task.migrate != Migrate::stay)
    table.fault("migrate", "a task with GPUs cannot move", "remove it");
  task.shm_size = table.bytes("shm_size");
  if (task.shm_size == Bytes{}) table.fault("shm_size", "it is zero", "give a size, or leave the key out");
}

void read_access(const TomlTable& table, TaskSpec& task) {
  task.mounts = parsed_list(table, "mounts", parse_mount);
  std::set<std::string_view> targets;
  for (const Mount& mount : task.mounts)
    if (!targets.insert(mount.target).second)
      table.fault("mounts", "two are mounted on " + in_quotes(mount.target), "keep one");
  task.ports = parsed_list(table, "ports", parse_port);
  std::set<std::pair<std::uint16_t, bool>> taken;
  for (const Port& port : task.ports)
    if (!taken.emplace(port.host, port.udp).second)
      table.fault("ports", fmt::format("the host's port {} is used twice", port.host), "keep one");
  task.devices = parsed_list(table, "devices", parse_device);
  task.user = table.text("user").value_or("");
  if (!task.user.empty() && !is_word(task.user))
    table.fault("user", in_quotes(task.user) + " is not a user",
                R"(write it like "1000", "1000:100" or "render")");
}

void read_program(const TomlTable& table, TaskSpec& task) {
  table.require("image", "\"registry.example/debian:12\"");
  const auto image = table.text("image");
  if (image && !is_image(*image))
    table.fault("image", in_quotes(*image) + " is not an image's name",
                "write it like \"registry.example/debian:12\"");
  task.image = image.value_or("");
  task.command = table.list("command").value_or(task.command);
  task.workdir = table.text("workdir").value_or("");
  if (table.has("workdir") && (!task.workdir.starts_with('/') || printable(task.workdir) != task.workdir))
    table.fault("workdir", in_quotes(task.workdir) + " is not an absolute path", "start it with /");
  task.env = table.text_map("env").value_or(Labels{});
  for (const auto& [name, value] : task.env)
    if (!is_word(name) || name.find('=') != std::string::npos)
      table.fault("env", in_quotes(name) + " cannot name a variable", "use letters, digits and '_'");
}

std::optional<HealthCheck> read_health(const TomlTable& table) {
  const HealthCheck usual;
  HealthCheck health{
      .command = table.list("health_command").value_or(usual.command),
      .interval = table.duration("health_interval").value_or(usual.interval),
      .timeout = table.parsed("health_timeout", parse_positive_duration).value_or(usual.timeout),
      .start_period = table.duration("health_start_period").value_or(usual.start_period),
      .retries = static_cast<std::uint32_t>(
          table.integer("health_retries", 1, most_retries).value_or(usual.retries))};
  if (health.interval < 1s) table.fault("health_interval", "it is under a second", "give a longer one");
  if (!health.command.empty()) return health;
  if (health != usual)
    table.fault("health_command", "the health check has no command",
                "give one, or leave out its other settings");
  return std::nullopt;
}

void read_labels(const TomlTable& table, TaskSpec& task) {
  task.labels = table.text_map("labels").value_or(Labels{});
  for (const auto& [name, value] : task.labels) {
    if (!is_word(name) || name.find('=') != std::string::npos)
      table.fault("labels", in_quotes(name) + " cannot name a label",
                  "use letters, digits, '.', '_' and '-'");
    else if (is_reserved_label(name))
      table.fault("labels", in_quotes(name) + " is among wattle's own labels",
                  "choose a name that does not start with \"wattle.\"");
  }
}

TaskSpec read_task(const TomlTable& table, JobKind kind, bool alone) {
  TaskSpec task;
  if (!alone) table.require("name", "\"worker\"");
  task.name = table.text("name").value_or(alone ? "main" : "");
  if (table.has("name") && !is_name(task.name))
    table.fault("name", in_quotes(task.name) + " cannot name a task",
                "use up to 63 letters, digits, '.', '_' and '-', starting with a letter or digit");
  task.count = static_cast<std::uint32_t>(table.integer("count", 1, max_tasks_per_job).value_or(1));
  task.first_index =
      static_cast<std::uint32_t>(table.integer("first_index", 0, highest_first_index).value_or(0));
  task.health = read_health(table);
  read_program(table, task);
  read_needs(table, kind, task);
  read_access(table, task);
  read_labels(table, task);
  return task;
}

using TaskIndex = std::map<std::string, std::uint32_t, std::less<>>;

TaskIndex read_tasks(const TomlTable& root, JobSpec& job) {
  const std::vector<TomlTable> tables = root.tables("task");
  if (tables.empty()) root.fault("task", "the job has no tasks", "add a [[task]] with an image");
  TaskIndex index;
  std::uint64_t total = 0;
  for (const TomlTable& table : tables) {
    const TaskSpec& task = job.tasks.emplace_back(read_task(table, job.kind, tables.size() == 1));
    if (!index.emplace(task.name, job.tasks.size() - 1).second && !task.name.empty())
      table.fault("name", "another task is called " + in_quotes(task.name),
                  "rename one, or use count for copies");
    total += task.count;
    if (total <= max_tasks_per_job) continue;
    table.fault("count", fmt::format("the job has more than {} tasks", max_tasks_per_job),
                "split it into several jobs");
    if (job.tasks.size() > max_tasks_per_job) break;
  }
  return index;
}

std::optional<Link> read_link(const TomlTable& table, const TaskIndex& index) {
  table.require("between", R"(["web", "cache"])");
  table.require("traffic", "\"20Mbit/s\"");
  const auto traffic = table.bit_rate("traffic");
  const auto names = table.list("between");
  if (!names) return std::nullopt;
  if (names->size() != 2) {
    table.fault("between", "a link joins two tasks", "name two, or one twice for talk among its copies");
    return std::nullopt;
  }
  std::vector<std::uint32_t> ends;
  for (const std::string& name : *names) {
    if (const auto task = index.find(name); task != index.end())
      ends.push_back(task->second);
    else
      table.fault("between", "no task is called " + in_quotes(name),
                  "use the name of a [[task]] in this file");
  }
  if (ends.size() != 2) return std::nullopt;
  return Link{ends[0], ends[1], traffic.value_or(BitsPerSecond{})};
}

void read_links(const TomlTable& root, const TaskIndex& index, JobSpec& job) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> joined;
  std::uint64_t pairs = 0;
  for (const TomlTable& table : root.tables("link")) {
    const auto link = read_link(table, index);
    if (!link) continue;
    job.links.push_back(*link);
    if (job.tasks[link->first].first_index > 0 || job.tasks[link->second].first_index > 0)
      table.fault("between", "linked copies are numbered from 0", "remove first_index");
    if (!joined.insert(std::minmax(link->first, link->second)).second)
      table.fault("between", "these tasks are linked already", "keep one link, with the sum of the traffic");
    const std::uint64_t first = job.tasks[link->first].count;
    const std::uint64_t added =
        link->first == link->second ? first * (first - 1) / 2 : first * job.tasks[link->second].count;
    if (added == 0)
      table.fault("between", "it links a lone task to itself", "name two tasks, or raise its count");
    pairs += added;
    if (pairs > max_linked_pairs_per_job)
      table.fault("between",
                  fmt::format("the links join more than {} pairs of containers", max_linked_pairs_per_job),
                  "lower the counts, or split the job");
  }
}

std::vector<JobId> read_awaited(const TomlTable& root, std::string_view key) {
  std::vector<JobId> jobs;
  for (const std::int64_t id : root.integers(key, 1, INT64_MAX).value_or(std::vector<std::int64_t>{}))
    jobs.push_back(static_cast<JobId>(id));
  if (jobs.size() > most_awaited_jobs)
    root.fault(key, fmt::format("it names more than {} jobs", most_awaited_jobs),
               "make one job of them, with count");
  return jobs;
}

void read_turn(const TomlTable& root, JobSpec& job) {
  job.priority =
      static_cast<std::int32_t>(root.integer("priority", -highest_priority, highest_priority).value_or(0));
  job.after = read_awaited(root, "after");
  job.after_any = read_awaited(root, "after_any");
  job.max_parallel = root.integer("max_parallel", 1, max_tasks_per_job);
  if (job.max_parallel && job.kind == JobKind::service)
    root.fault("max_parallel", "a service's tasks never end, so the rest would never start",
               "let all of them run at once");
  if (job.max_parallel && !job.links.empty())
    root.fault("max_parallel", "linked tasks start together", "remove it, or the links");
}

Result<JobSpec> read_job(const TomlFile& file) {
  const TomlTable root = file.root();
  JobSpec job;
  const auto name = root.text("name");
  if (name && (name->empty() || name->size() > longest_job_name || printable(*name) != *name))
    root.fault("name", in_quotes(*name) + " cannot name a job",
               fmt::format("use one line of up to {} bytes", longest_job_name));
  job.kind = static_cast<JobKind>(root.choice("kind", kind_names).value_or(0));
  job.on_full = static_cast<OnFull>(root.choice("on_full", on_full_names).value_or(0));
  std::tie(job.due_in, job.due_at) = root.parsed("deadline", parse_deadline).value_or(Deadline{});
  if (job.kind == JobKind::service && (job.due_in || job.due_at))
    root.fault("deadline", "a service has no end", "remove it, or make the kind \"batch\"");
  read_links(root, read_tasks(root, job), job);
  read_turn(root, job);
  if (auto checked = file.finish(); !checked) return fail(checked.error());
  job.name = name.value_or(job.tasks.front().name);
  return job;
}

}  // namespace

Result<JobSpec> parse_job(std::string_view text, std::string_view file_name) {
  return TomlFile::parse(text, file_name).and_then(read_job);
}

Result<JobSpec> read_job_file(const std::filesystem::path& path) {
  return TomlFile::read(path).and_then(read_job);
}

Result<Migrate> parse_migrate(std::string_view text) {
  const auto* found = std::ranges::find(migrate_names, lower_case(text));
  if (found == migrate_names.end())
    return fail(in_quotes(text) + " is no way to move", "", "choose never, restart or checkpoint");
  return static_cast<Migrate>(found - migrate_names.begin());
}

}  // namespace wattle::platform
