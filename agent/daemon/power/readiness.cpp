#include "agent/daemon/power/readiness.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <cerrno>
#include <fstream>

#include "agent/daemon/detached.hpp"
#include "agent/daemon/power/commands.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"
#include "platform/sandbox.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

// A host that has just booted is awaited.
constexpr Duration retry_period = 3s;
// Lets a command be killed at its deadline, and say so itself.
constexpr Duration kill_margin = 500ms;

// The sandbox makes a mount point of /home, whether or not anything is mounted there.
bool is_mounted_outside_sandbox(const fs::path& folder) {
  std::error_code ignored;
  std::string field;
  for (const char letter : fs::canonical(folder, ignored).string()) {
    const bool escaped = std::string_view(" \t\n\\").find(letter) != std::string_view::npos;
    field += escaped ? fmt::format("\\{:03o}", int{letter}) : std::string(1, letter);
  }
  std::ifstream mounts("/proc/1/mounts");
  for (std::string line; std::getline(mounts, line);)
    if (const auto fields = split(line, ' '); fields.size() > 1 && fields[1] == field) return true;
  return false;
}

bool is_mount_point(const fs::path& folder) {
  if (platform::is_sandboxed()) return is_mounted_outside_sandbox(folder);
  struct statx own {};
  struct statx above {};
  if (::statx(AT_FDCWD, folder.c_str(), 0, 0, &own) != 0) return false;
  if ((own.stx_attributes_mask & STATX_ATTR_MOUNT_ROOT) != 0)
    return (own.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  // Before Linux 5.8.
  return ::statx(AT_FDCWD, (folder / "..").c_str(), 0, 0, &above) == 0 &&
         (own.stx_dev_major != above.stx_dev_major || own.stx_dev_minor != above.stx_dev_minor);
}

Result<> check_mount(const fs::path& folder) {
  // No cache answers this, so it reaches a file server. It also sets off an automount.
  struct statfs filesystem {};
  if (::statfs(folder.c_str(), &filesystem) != 0) {
    const int code = errno;
    return fail(printable(folder.native()) + " is not mounted", errno_text(code));
  }
  if (filesystem.f_type == AUTOFS_SUPER_MAGIC || !is_mount_point(folder))
    return fail(printable(folder.native()) + " is not mounted");
  return {};
}

Result<> check_device(const fs::path& device) {
  if (std::error_code ignored; fs::exists(device, ignored)) return {};
  return fail(fmt::format("the device {} is missing", printable(device.native())), "", "load its driver");
}

}  // namespace

std::vector<ReadinessCheck> readiness_checks(const platform::AgentConfig::Readiness& config) {
  std::vector<ReadinessCheck> checks;
  checks.reserve(config.mounts.size() + config.devices.size() + 1);
  for (const fs::path& folder : config.mounts)
    checks.push_back({"the mount " + printable(folder.native()), [folder] { return check_mount(folder); }});
  for (const fs::path& device : config.devices)
    checks.push_back({"the device " + printable(device.native()), [device] { return check_device(device); }});
  if (!config.command.empty())
    checks.push_back({"the readiness command", [command = config.command, timeout = config.timeout] {
                        return run_site_command(command, timeout, "the readiness command fails");
                      }});
  return checks;
}

Readiness::Readiness(std::vector<ReadinessCheck> checks, Duration interval, Duration timeout,
                     std::shared_ptr<platform::Mailbox> mailbox)
    : mailbox_(std::move(mailbox)) {
  replace(std::move(checks), interval, timeout);
}

void Readiness::replace(std::vector<ReadinessCheck> checks, Duration interval, Duration timeout) {
  checks_ = std::move(checks);
  interval_ = interval;
  timeout_ = timeout;
  ++generation_;
  running_.reset();
  due_ = checks_.empty() ? never : Time{};
  trouble_ = checks_.empty() ? "" : "its readiness checks have not passed yet";
}

void Readiness::advance(Time now) {
  if (now < due_) return;
  if (!running_) return start(0, now);
  due_ = never;
  conclude(
      fmt::format("{} does not answer within {}", checks_[*running_].subject, wattle::to_text(timeout_)));
}

void Readiness::start(std::size_t check, Time now) {
  running_ = check;
  due_ = now + timeout_ + kill_margin;
  run_detached(mailbox_, checks_[check].run, [this, generation = generation_](const Result<>& result) {
    if (generation == generation_) finish(result, platform::now());
  });
}

void Readiness::finish(const Result<>& result, Time now) {
  const std::size_t next = *std::exchange(running_, std::nullopt) + 1;
  if (result && next < checks_.size()) return start(next, now);
  due_ = now + (result ? interval_ : std::min(interval_, retry_period));
  conclude(result ? "" : describe(result.error()));
}

void Readiness::conclude(std::string trouble) {
  if (trouble == trouble_) return;
  trouble_ = std::move(trouble);
  if (trouble_.empty())
    platform::log::info("the readiness checks pass");
  else
    platform::log::warning("taking no work: {}", trouble_);
}

}  // namespace wattle::agent
