#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/config/toml_reader.hpp"
#include "platform/url.hpp"

namespace wattle::platform {

inline constexpr const char* default_ci_config = "/etc/wattle/ci.toml";

/// For `wattle ci`. The poller reads `queues` and the pools; the hooks on a runner's host read `runners`.
struct CiConfig {
  struct Service {
    WebService web;                    ///< Its `password_file` holds the token.
    std::vector<std::string> queues;   ///< GitLab's projects, or GitHub's repositories.
    std::vector<std::string> runners;  ///< GitLab's numbers, or GitHub's names.
    std::string organization;          ///< On GitHub, the runners' owner if that is not the one repository.
  };
  /// Hosts whose runners take the same jobs.
  struct Pool {
    std::string hosts;  ///< A label, or one host's name.
    std::vector<std::string> tags;
    bool untagged = false;
    std::uint32_t jobs_per_host = 1;
  };

  Duration interval = 30s;
  Duration hold = 5min;
  std::filesystem::path paused_file = "/var/lib/wattle-ci/paused";
  std::optional<Service> gitlab;
  std::optional<Service> github;
  std::vector<Pool> pools;
};

/// Relative paths count from `folder`.
Result<CiConfig> parse_ci_config(const TomlFile& file, const std::filesystem::path& folder);

}  // namespace wattle::platform
