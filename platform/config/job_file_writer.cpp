// The part of job_file.hpp that writes one.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/text.hpp"
#include "platform/config/job_file.hpp"
#include "platform/config/job_file_words.hpp"
#include "platform/config/toml_reader.hpp"

namespace wattle::platform {
namespace {

class TomlWriter {
 public:
  void line(std::string_view text) { out_.append(text).push_back('\n'); }
  void bare(std::string_view key, const auto& value) { line(fmt::format("{} = {}", key, value)); }
  void text(std::string_view key, std::string_view value) {
    if (!value.empty()) bare(key, toml_string(value));
  }
  template <class T>
  void list(std::string_view key, const std::vector<T>& items) {
    std::vector<std::string> parts;
    for (const T& item : items) {
      if constexpr (std::is_same_v<T, std::string>)
        parts.push_back(toml_string(item));
      else
        parts.push_back(toml_string(to_text(item)));
    }
    if (!parts.empty()) bare(key, fmt::format("[{}]", fmt::join(parts, ", ")));
  }
  void jobs(std::string_view key, const std::vector<JobId>& ids) {
    if (!ids.empty())
      bare(key, fmt::format("[{}]", fmt::join(ids | std::views::transform(number<JobId>), ", ")));
  }
  void map(std::string_view key, const Labels& entries) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : entries) parts.push_back(toml_string(name) + " = " + toml_string(value));
    if (!parts.empty()) bare(key, fmt::format("{{ {} }}", fmt::join(parts, ", ")));
  }
  [[nodiscard]] const std::string& written() const { return out_; }

 private:
  std::string out_;
};

void write_task(TomlWriter& out, const TaskSpec& task) {
  out.line("\n[[task]]");
  out.text("name", task.name);
  if (task.count != 1) out.bare("count", task.count);
  out.text("image", task.image);
  out.list("command", task.command);
  out.bare("cores", to_text(task.cores));
  if (task.max_cores) out.bare("max_cores", to_text(*task.max_cores));
  out.text("memory", to_text(task.memory));
  if (task.runtime) out.text("runtime", to_text(*task.runtime));
  if (task.time_limit) out.text("time_limit", to_text(*task.time_limit));
  if (task.retries != 0) out.bare("retries", task.retries);
  if (task.migrate != Migrate::stay) out.text("migrate", migrate_names.at(static_cast<int>(task.migrate)));
  out.map("env", task.env);
  out.list("mounts", task.mounts);
  out.list("devices", task.devices);
  out.list("ports", task.ports);
  out.text("user", task.user);
  out.map("host_labels", task.host_labels);
  out.map("labels", task.labels);
  if (task.first_index != 0) out.bare("first_index", task.first_index);
  if (task.gpus != 0) out.bare("gpus", task.gpus);
  out.text("workdir", task.workdir);
  if (task.shm_size) out.text("shm_size", to_text(*task.shm_size));
  if (!task.health) return;
  out.list("health_command", task.health->command);
  out.text("health_interval", to_text(task.health->interval));
  out.text("health_timeout", to_text(task.health->timeout));
  out.text("health_start_period", to_text(task.health->start_period));
  out.bare("health_retries", task.health->retries);
}

}  // namespace

std::string to_toml(const JobSpec& job) {
  TomlWriter out;
  out.text("name", job.name);
  if (job.kind != JobKind::batch) out.text("kind", kind_names.at(static_cast<int>(job.kind)));
  if (job.due_in) out.text("deadline", to_text(*job.due_in));
  if (job.due_at) out.text("deadline", to_text(*job.due_at));
  if (job.on_full != OnFull::wait) out.text("on_full", on_full_names.at(static_cast<int>(job.on_full)));
  if (job.priority != 0) out.bare("priority", job.priority);
  if (job.max_parallel) out.bare("max_parallel", *job.max_parallel);
  out.jobs("after", job.after);
  out.jobs("after_any", job.after_any);
  for (const TaskSpec& task : job.tasks) write_task(out, task);
  for (const Link& link : job.links) {
    out.line("\n[[link]]");
    out.list("between", std::vector{job.tasks.at(link.first).name, job.tasks.at(link.second).name});
    out.text("traffic", to_text(link.traffic));
  }
  return out.written();
}

}  // namespace wattle::platform
