#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace wattle::cli {

/// The flags of `wattle run` as they were typed. Empty means not given.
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
  bool service = false;
  bool reject_if_full = false;
};

/// The job file that the flags stand for. An error's `what` holds one line for each fault.
Result<std::string> job_file_for(const RunFlags& flags);

}  // namespace wattle::cli
