#pragma once

#include <map>
#include <string>

#include "core/ids.hpp"
#include "core/job.hpp"

namespace wattle::coordinator {

/// The same for tasks with the same image and command.
std::size_t program_of(const TaskSpec& spec);

/// What has been seen of images since the coordinator started.
class ImageBook {
 public:
  void note_prepared(const TaskSpec& spec, Duration taken);
  void note_started(const TaskSpec& spec, HostId host) { started_[spec.image].add(host); }
  void note_succeeded(const TaskSpec& spec, HostId host) { succeeded_[program_of(spec)].add(host); }

  /// The longest that a host has taken to get it; for an image not yet seen, the mean of that over the
  /// others.
  [[nodiscard]] Duration pull_time(const TaskSpec& spec) const;
  [[nodiscard]] bool started_elsewhere(const TaskSpec& spec, HostId host) const;
  /// With the same command.
  [[nodiscard]] bool succeeded_elsewhere(const TaskSpec& spec, HostId host) const;

 private:
  /// Enough to tell whether there was any other than a given one.
  struct SomeHosts {
    std::optional<HostId> first;
    bool several = false;

    void add(HostId host) { several |= (first = first.value_or(host)) != host; }
    [[nodiscard]] bool has_other_than(HostId host) const { return several || first != host; }
  };

  std::map<std::string, Duration> pulls_;
  Duration pulls_in_all_{};
  std::map<std::string, SomeHosts> started_;
  std::map<std::size_t, SomeHosts> succeeded_;
};

}  // namespace wattle::coordinator
