#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/config/ci_config.hpp"

namespace wattle::cli {

struct CiJob {
  std::vector<std::string> tags;
  bool queued = false;  ///< Or else it runs.
};

/// GitLab or GitHub Actions. Calls block.
class CiService {
 public:
  /// What it takes to undo a pause.
  using Undo = std::vector<std::string>;

  virtual ~CiService() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual const platform::CiConfig::Service& config() const = 0;

  /// Those of one project or repository that wait for a runner, or have one.
  virtual Result<std::vector<CiJob>> jobs(const std::string& queue) = 0;
  [[nodiscard]] virtual bool takes(const platform::CiConfig::Pool& pool, const CiJob& job) const = 0;
  /// Call it after each round of `jobs`.
  virtual void end_round() = 0;

  virtual Result<bool> is_busy(const std::string& runner) = 0;
  /// Has the service give the runner no more jobs. If there is anything to change, `note` hears of it first.
  /// `is_ours` says that an earlier pause has not been undone.
  virtual Result<> pause(const std::string& runner, bool is_ours,
                         const std::function<Result<>(const Undo&)>& note) = 0;
  virtual Result<> resume(const std::string& runner, const Undo& undo) = 0;
};

using CiServices = std::vector<std::unique_ptr<CiService>>;

std::unique_ptr<CiService> gitlab(const platform::CiConfig::Service& config);
std::unique_ptr<CiService> github(const platform::CiConfig::Service& config);

}  // namespace wattle::cli
