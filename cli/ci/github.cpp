#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/ci/api.hpp"
#include "cli/ci/service.hpp"
#include "core/text.hpp"

namespace wattle::cli {
namespace {

using platform::CiConfig;

/// It cannot pause a runner, and stopping one cancels its job. A runner without its own labels gets none of
/// the jobs that ask for them, so those are taken off and put back.
class GitHub final : public CiService {
 public:
  explicit GitHub(const CiConfig::Service& config)
      : config_(config),
        api_("GitHub", config.web, "",
             {{"Accept", "application/vnd.github+json"}, {"X-GitHub-Api-Version", "2022-11-28"}}) {}

  [[nodiscard]] std::string name() const override { return "GitHub"; }
  [[nodiscard]] const CiConfig::Service& config() const override { return config_; }
  void end_round() override { api_.forget_unused(); }

  Result<std::vector<CiJob>> jobs(const std::string& queue) override {
    const std::string runs_path = "/repos/" + queue + "/actions/runs";
    std::set<std::string> runs;
    // A run that is in progress may have jobs that still wait. A run's entry is some 15 kB.
    for (const char* status : {"queued", "in_progress"}) {
      const auto listed =
          api_.list(fmt::format("{}?status={}&per_page=30", runs_path, status), "workflow_runs");
      if (!listed) return fail(listed.error());
      for (const Json& run : *listed) runs.insert(text_at(run, "id"));
    }
    std::vector<CiJob> jobs;
    for (const std::string& run : runs) {
      const auto listed =
          api_.list(fmt::format("{}/{}/jobs?per_page=50", runs_path, platform::url_escape(run)), "jobs");
      if (!listed) return fail(listed.error());
      for (const Json& job : *listed)
        if (const std::string status = text_at(job, "status"); is_among(status, {"queued", "in_progress"}))
          jobs.push_back({texts_at(job, "labels"), status == "queued"});
    }
    return jobs;
  }

  [[nodiscard]] bool takes(const CiConfig::Pool& pool, const CiJob& job) const override {
    std::vector<std::string> labels{"self-hosted"};
    std::ranges::transform(pool.tags, std::back_inserter(labels), lower_case);
    return job.tags.empty() ? pool.untagged : std::ranges::all_of(job.tags, [&](const std::string& tag) {
      return is_among(lower_case(tag), labels);
    });
  }

  Result<bool> is_busy(const std::string& runner) override {
    return find(runner).map([](const Json& found) { return member_at(found, "busy") != false; });
  }

  Result<> pause(const std::string& runner, bool is_ours,
                 const std::function<Result<>(const Undo&)>& note) override {
    const auto found = find(runner);
    if (!found) return fail(found.error());
    Undo labels;
    for (const Json& label : member_at(*found, "labels"))
      if (text_at(label, "type") == "custom") labels.push_back(text_at(label, "name"));
    if (labels.empty() && is_ours) return {};
    if (labels.empty())
      return fail("cannot pause the runner " + in_quotes(runner), "it has no label of its own to take off",
                  "give it one, and name that in each `runs-on`");
    return note(labels).and_then([&] { return change_labels("DELETE", *found, {}); });
  }

  Result<> resume(const std::string& runner, const Undo& undo) override {
    return find(runner).and_then([&](const Json& found) {
      return change_labels("POST", found, {{"labels", undo}});
    });
  }

 private:
  [[nodiscard]] std::string runners_path() const {
    return (config_.organization.empty() ? "/repos/" + config_.queues.front()
                                         : "/orgs/" + config_.organization) +
           "/actions/runners";
  }

  // An older Enterprise Server ignores the filter.
  Result<Json> find(const std::string& runner) {
    const auto runners =
        api_.list(runners_path() + "?per_page=100&name=" + platform::url_escape(runner), "runners");
    if (!runners) return fail(runners.error());
    for (const Json& each : *runners)
      if (text_at(each, "name") == runner) return each;
    return fail("GitHub knows no runner " + in_quotes(runner), "",
                "check the name; one that was offline for 14 days must be registered again");
  }

  Result<> change_labels(const std::string& method, const Json& runner, const Json& body) {
    return api_
        .call(method,
              fmt::format("{}/{}/labels", runners_path(), platform::url_escape(text_at(runner, "id"))), body)
        .map([](const Json&) {});
  }

  CiConfig::Service config_;
  Api api_;
};

}  // namespace

std::unique_ptr<CiService> github(const CiConfig::Service& config) {
  return std::make_unique<GitHub>(config);
}

}  // namespace wattle::cli
