#include "platform/config/ci_config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "platform/config/values.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

bool is_path_part(std::string_view part) {
  return !part.empty() && !is_among(part, {".", ".."}) && std::ranges::all_of(part, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '-';
  });
}

WebService read_web(const TomlTable& table, const fs::path& folder, std::string_view example_url) {
  table.require("url", toml_string(example_url));
  table.require("token_file", R"("credentials/ci-token")");
  WebService web{.url = table.parsed("url", parse_url).value_or(Url{.secure = true}),
                 .password_file = read_path(table, "token_file", folder).value_or(""),
                 .ca_file = read_path(table, "ca_file", folder).value_or(""),
                 .pin = table.parsed("pin", parse_fingerprint).value_or("")};
  if (!web.url.secure && !is_among(web.url.address.host, {"127.0.0.1", "::1", "localhost"}))
    table.fault("url", "the token would travel in the clear", "start it with https://");
  if (web.url.target.find('?') != std::string::npos)
    table.fault("url", "it has a query", "end it before the ?");
  if (table.has("pin") && table.has("ca_file"))
    table.fault("pin", "with a pin, ca_file is not used", "keep one of the two");
  return web;
}

CiConfig::Service read_gitlab(const TomlTable& table, const fs::path& folder) {
  CiConfig::Service service{.web = read_web(table, folder, "https://gitlab.example.org"),
                            .queues = table.list("projects").value_or(Strings{})};
  for (const std::string& project : service.queues)
    if (!std::ranges::all_of(split(project, '/'), is_path_part))
      table.fault("projects", in_quotes(project) + " is not a project",
                  R"(give its path, like "team/app", or its number)");
  for (const std::int64_t id : table.integers("runners", 1, INT64_MAX).value_or(std::vector<std::int64_t>{}))
    service.runners.push_back(std::to_string(id));
  return service;
}

CiConfig::Service read_github(const TomlTable& table, const fs::path& folder) {
  CiConfig::Service service{.web = read_web(table, folder, "https://api.github.com"),
                            .queues = table.list("repositories").value_or(Strings{}),
                            .runners = table.list("runners").value_or(Strings{}),
                            .organization = table.text("organization").value_or("")};
  for (const std::string& repository : service.queues)
    if (const auto parts = split(repository, '/');
        parts.size() != 2 || !std::ranges::all_of(parts, is_path_part))
      table.fault("repositories", in_quotes(repository) + " is not a repository",
                  R"(write it like "team/app")");
  if (table.has("organization") && !is_path_part(service.organization))
    table.fault("organization", in_quotes(service.organization) + " is not a name",
                R"(write it like "team")");
  if (!service.runners.empty() && service.organization.empty() && service.queues.size() != 1)
    table.fault("runners", "it is not clear whose they are",
                "give their organization, or their one repository");
  if (service.web.url.address.host == "github.com")
    table.fault("url", "that is not its API", R"(write "https://api.github.com")");
  return service;
}

CiConfig::Pool read_pool(const TomlTable& table) {
  table.require("hosts", R"("role=ci")");
  CiConfig::Pool pool{
      .hosts = table.text("hosts").value_or(""),
      .tags = table.list("tags").value_or(Strings{}),
      .untagged = table.boolean("untagged").value_or(false),
      .jobs_per_host = static_cast<std::uint32_t>(table.integer("jobs_per_host", 1, 10'000).value_or(1))};
  for (const std::string& tag : pool.tags)
    if (tag.find(',') != std::string::npos)
      table.fault("tags", in_quotes(tag) + " holds a comma", "quote each tag by itself");
  if (pool.tags.empty() && !pool.untagged)
    table.fault("tags", "the pool would take no job", "give its runners' tags, or untagged = true");
  return pool;
}

}  // namespace

Result<CiConfig> parse_ci_config(const TomlFile& file, const fs::path& folder) {
  const TomlTable root = file.root();
  CiConfig config;
  config.interval = root.duration("interval").value_or(config.interval);
  config.hold = root.duration("hold").value_or(config.hold);
  if (config.interval < 1s) root.fault("interval", "it is under a second", "give a longer one");
  if (config.hold < 2 * config.interval)
    root.fault("hold", "a host could go off between two polls",
               fmt::format("give at least {}", to_text(2 * config.interval)));
  config.paused_file = read_path(root, "paused_file", folder).value_or(config.paused_file);
  if (root.has("gitlab")) config.gitlab = read_gitlab(root.table("gitlab"), folder);
  if (root.has("github")) config.github = read_github(root.table("github"), folder);
  if (!config.gitlab && !config.github)
    root.fault("gitlab", "no service is named", "add [gitlab] or [github]");
  for (const TomlTable& table : root.tables("pool")) config.pools.push_back(read_pool(table));
  return file.finish().map([&] { return std::move(config); });
}

}  // namespace wattle::platform
