#pragma once

#include <map>

#include "coordinator/daemon/access.hpp"

namespace wattle::coordinator {

/// Keeps one user from taking the coordinator's time or memory. Operators pass.
class SubmissionLimits {
 public:
  static constexpr int most_per_second = 200;
  static constexpr int most_at_once = 2000;
  /// Of one user's unfinished jobs. A task counts one, which is about a kibibyte of memory, and so does each
  /// kibibyte of a job and each 32 linked pairs.
  static constexpr std::size_t most_weight = 200'000;

  /// Counts one submission, before any work is spent on it.
  Result<> check_rate(const User& user, Time now);
  [[nodiscard]] Result<> check_backlog(const User& user, const JobSpec& spec) const;
  /// Call it for each job that is new or has ended.
  void note(const JobRecord& job);

 private:
  std::map<std::uint32_t, Time> paid_until_;
  std::map<std::uint32_t, std::size_t> backlogs_;
  std::map<JobId, std::size_t> weights_;
};

}  // namespace wattle::coordinator
