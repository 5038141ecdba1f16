#include "agent/daemon/power/processes.hpp"

#include <sys/sysmacros.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <set>

#include "agent/host/cgroups/cgroups.hpp"
#include "agent/host/cgroups/discovery.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

// Places in /proc/PID/stat, counted from the state, which follows the name.
enum Field { state = 0, parent = 1, terminal = 4, flags = 6, threads = 17, start_time = 19 };
constexpr std::int64_t kernel_thread_flag = 0x00200000;
constexpr std::int64_t no_login = std::numeric_limits<std::uint32_t>::max();

bool is_pseudo_terminal(std::int64_t device) {
  constexpr unsigned first = 136;
  constexpr unsigned last = 143;
  return major(device) >= first && major(device) <= last;
}

std::vector<std::string> groups_in(std::string_view membership) {
  std::vector<std::string> groups;
  for (const std::string_view line : split(membership, '\n')) {
    const std::size_t path = line.find(":/");
    if (path != std::string_view::npos && !is_among(line.substr(path + 1), groups))
      groups.emplace_back(line.substr(path + 1));
  }
  return groups;
}

// Empty if its process has ended.
Result<std::string> read_entry(const fs::path& file) {
  if (auto text = read_kernel_file(file)) return std::move(*text);
  const int code = errno;
  if (code == ENOENT || code == ESRCH) return std::string();
  return fail("cannot read " + file.string(), errno_text(code));
}

Result<> add_process(const fs::path& folder, int pid, std::vector<Process>& processes) {
  const auto stat = read_entry(folder / "stat");
  if (!stat) return fail(stat.error());
  // The name may hold anything.
  const std::size_t open = stat->find('(');
  const std::size_t close = stat->rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return {};
  const auto fields = split(std::string_view(*stat).substr(close + 2), ' ');
  if (fields.size() <= start_time) return fail("cannot understand " + (folder / "stat").string());
  const auto number = [&](Field field) { return leading_number(fields[field]).value_or(0); };
  // One whose first thread has ended shows as a zombie while the others work on.
  const bool ended = fields[state] == "Z" && number(threads) <= 1;
  if (ended || (number(flags) & kernel_thread_flag) != 0) return {};

  const auto status = read_entry(folder / "status");
  const auto membership = read_entry(folder / "cgroup");
  if (!status || !membership) return fail(status ? membership.error() : status.error());
  constexpr std::string_view uid_key = "\nUid:";
  const std::size_t uid = status->find(uid_key);
  if (uid == std::string::npos) return {};
  const auto login = leading_number(read_kernel_file(folder / "loginuid").value_or("")).value_or(no_login);
  processes.push_back(
      {.pid = pid,
       .parent = static_cast<int>(number(parent)),
       .name = stat->substr(open + 1, close - open - 1),
       .uid = static_cast<std::uint32_t>(leading_number(status->substr(uid + uid_key.size())).value_or(0)),
       .login_uid = login == no_login ? std::nullopt : std::optional(static_cast<std::uint32_t>(login)),
       .on_terminal = is_pseudo_terminal(number(terminal)),
       .started = number(start_time),
       .groups = groups_in(*membership)});
  return {};
}

std::optional<std::string> container_with_group(std::string_view group) {
  if (auto id = container_of_group(group)) return id;
  std::string_view name = group.substr(group.rfind('/') + 1);
  const std::string_view above = group.substr(0, group.rfind('/'));
  if (above == "/lxc") return std::string(name);
  if (above == "/machine.slice" && name.starts_with("systemd-nspawn@"))
    name = name.substr(0, name.rfind('.'));
  for (const std::string_view prefix : {"lxc.payload.", "systemd-nspawn@"})
    if (name.starts_with(prefix)) return std::string(name.substr(prefix.size()));
  return std::nullopt;
}

}  // namespace

Result<std::vector<Process>> list_processes(const fs::path& procfs, const std::string& group, int self) {
  if (!read_kernel_file(procfs / "1/stat"))
    return fail("other users' processes are hidden in " + procfs.string(), "", "run the agent as root");
  std::vector<Process> processes;
  std::error_code error;
  for (fs::directory_iterator entry(procfs, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const auto pid = leading_number(entry->path().filename().native());
    if (!pid) continue;
    if (auto added = add_process(entry->path(), static_cast<int>(*pid), processes); !added)
      return fail(added.error());
  }
  if (error) return fail("cannot list " + procfs.string(), error.message());

  std::ranges::sort(processes, {}, [](const Process& one) { return std::pair(one.started, one.pid); });
  std::set<int> own{self};
  for (const Process& process : processes)
    if (own.contains(process.parent)) own.insert(process.pid);
  const auto is_ours = [&](const std::string& one) { return is_within(one, group); };
  std::erase_if(processes, [&](const Process& process) {
    return own.contains(process.pid) || (!group.empty() && std::ranges::none_of(process.groups, is_ours));
  });
  return processes;
}

std::optional<std::string> container_of(const Process& process) {
  for (const std::string_view group : process.groups) {
    // From the top, since what a container nests counts as its own.
    for (std::size_t end = 0; end != std::string_view::npos;) {
      end = group.find('/', end + 1);
      if (auto container = container_with_group(group.substr(0, end))) return container;
    }
  }
  return std::nullopt;
}

}  // namespace wattle::agent
