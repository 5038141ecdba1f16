#include <algorithm>

#include "cli/ci/api.hpp"
#include "cli/ci/service.hpp"
#include "core/text.hpp"

namespace wattle::cli {
namespace {

using platform::CiConfig;

class GitLab final : public CiService {
 public:
  explicit GitLab(const CiConfig::Service& config)
      : config_(config), api_("GitLab", config.web, "/api/v4", {}) {}

  [[nodiscard]] std::string name() const override { return "GitLab"; }
  [[nodiscard]] const CiConfig::Service& config() const override { return config_; }
  void end_round() override { api_.forget_unused(); }

  Result<std::vector<CiJob>> jobs(const std::string& queue) override {
    // Each entry carries its commit's message, so a hundred could pass the limit on a reply.
    const auto entries = api_.list("/projects/" + platform::url_escape(queue) +
                                   "/jobs?scope%5B%5D=pending&scope%5B%5D=running&per_page=50");
    if (!entries) return fail(entries.error());
    std::vector<CiJob> jobs;
    for (const Json& entry : *entries)
      jobs.push_back({texts_at(entry, "tag_list"), text_at(entry, "status") == "pending"});
    return jobs;
  }

  [[nodiscard]] bool takes(const CiConfig::Pool& pool, const CiJob& job) const override {
    return job.tags.empty() ? pool.untagged : std::ranges::all_of(job.tags, [&](const std::string& tag) {
      return is_among(tag, pool.tags);
    });
  }

  Result<bool> is_busy(const std::string& runner) override {
    return api_.list("/runners/" + runner + "/jobs?status=running").map([](const auto& jobs) {
      return !jobs.empty();
    });
  }

  Result<> pause(const std::string& runner, bool /*is_ours*/,
                 const std::function<Result<>(const Undo&)>& note) override {
    const auto details = api_.call("GET", "/runners/" + runner);
    if (!details) return fail(details.error());
    if (member_at(*details, "paused") == true) return {};
    return note({}).and_then([&] { return set_paused(runner, true); });
  }

  Result<> resume(const std::string& runner, const Undo& /*undo*/) override {
    return set_paused(runner, false);
  }

 private:
  Result<> set_paused(const std::string& runner, bool paused) {
    const auto details = api_.call("PUT", "/runners/" + runner, {{"paused", paused}});
    if (!details) return fail(details.error());
    if (member_at(*details, "paused") == paused) return {};
    return fail("GitLab has left runner " + runner + " as it was", "", "it must be version 14.8 or later");
  }

  CiConfig::Service config_;
  Api api_;
};

}  // namespace

std::unique_ptr<CiService> gitlab(const CiConfig::Service& config) {
  return std::make_unique<GitLab>(config);
}

}  // namespace wattle::cli
