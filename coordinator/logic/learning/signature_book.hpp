#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "coordinator/logic/job.hpp"

namespace wattle::coordinator {

/// A container's use over one frame. Cores and memory are shares of what it asked for.
struct UseFrame {
  float cores = 1;
  float memory = 1;
  float disk_bytes = 0;  ///< Each second, like the next.
  float network_bytes = 0;
};

/// The frames of one run. They begin 10 s long, and join in pairs whenever there are too many.
class Signature {
 public:
  /// From the present end up to `age`.
  void extend(const UseFrame& use, Duration age);

  [[nodiscard]] Duration length() const { return length_; }
  /// `progress` runs from 0 to 1. For one that has a length.
  [[nodiscard]] const UseFrame& at(double progress) const;

 private:
  void halve();

  std::vector<UseFrame> frames_;
  Duration step_ = 10s;
  Duration length_{};
};

/// Records what running tasks use, and keeps the latest whole run of each image and command.
class SignatureBook {
 public:
  struct Recording {
    AttemptId attempt{};
    std::size_t program = 0;
    Signature signature;
    CoreSeconds cpu;
    Footprint footprint;
  };

  /// For an attempt that has started `age` ago.
  void note(const Task& task, const AttemptStatus& status, Duration age);
  void note_end(const Task& task, bool is_whole_run);
  /// For a run that only the store knows of, which holds no more than its mean use of cores.
  void note_stored(const Task& task);

  /// Null for a program that has not run yet.
  [[nodiscard]] std::shared_ptr<const Signature> find(std::size_t program) const;
  /// Null until some of its run is known.
  [[nodiscard]] const Recording* recording(TaskId task) const;

 private:
  struct Page {
    std::shared_ptr<const Signature> signature;
    std::uint64_t run = 0;
  };
  void keep(std::size_t program, Signature signature);

  std::map<TaskId, Recording> recordings_;
  std::unordered_map<std::size_t, Page> programs_;
  std::uint64_t runs_ = 0;
};

}  // namespace wattle::coordinator
