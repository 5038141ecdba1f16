#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "core/job.hpp"

namespace wattle::cli {

// Flags are kept as they were typed. Empty means not given.

/// Those that `run` and `submit` share: what differs from one submission of a job to the next.
struct SubmissionFlags {
  std::string priority;
  std::vector<std::string> after;
  std::vector<std::string> after_any;
  std::vector<std::string> env_files;

  void declare(Options command);
  bool operator==(const SubmissionFlags&) const = default;
};

struct HealthFlags {
  std::string command;
  std::string interval;
  std::string timeout;
  std::string start_period;
  std::uint32_t retries = HealthCheck{}.retries;
};

struct RunFlags {
  std::vector<std::string> words;  ///< The image, then the command.
  std::string name;
  std::string cpus;
  std::string max_cpus;
  std::string memory;
  std::string deadline;
  std::string runtime;
  std::string time_limit;
  std::uint32_t retries = 0;
  std::string migrate;
  std::vector<std::string> env;
  std::vector<std::string> volumes;
  std::vector<std::string> devices;
  std::vector<std::string> ports;
  std::vector<std::string> host_labels;
  std::vector<std::string> labels;
  std::string user;
  std::string gpus;
  std::string workdir;
  std::string shm_size;
  std::string array;
  HealthFlags health;
  SubmissionFlags submission;
  bool service = false;
  bool reject_if_full = false;
};

/// The job file that the flags stand for. An error's `what` holds one line for each fault.
Result<std::string> job_file_for(const RunFlags& flags);
/// Likewise for a job that was read from a file.
Result<std::string> job_file_for(JobSpec job, const SubmissionFlags& flags);

}  // namespace wattle::cli
