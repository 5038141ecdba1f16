#include "cli/ci/runner_hooks.hpp"

#include <fmt/core.h>

#include "cli/ci/api.hpp"
#include "core/text.hpp"
#include "platform/transport/versioned_file.hpp"

namespace wattle::cli {
namespace {

namespace fs = std::filesystem;

/// Its one line is a JSON object: for each runner's title, what undoes its pause.
constexpr platform::FileKind paused_kind{.name = "wattle-ci-paused"};

std::string title_of(const CiService& service, const std::string& runner) {
  return fmt::format("{}'s runner {}", service.name(), printable(runner));
}

Result<Json> read_paused(const fs::path& file) {
  if (!platform::may_exist(file)) return Json::object();
  const auto lines = platform::read_versioned_file(file, paused_kind);
  if (!lines) return fail(lines.error());
  Json paused = Json::parse(lines->front(), nullptr, false);
  if (!paused.is_object()) return platform::damaged_file(file);
  return paused;
}

Result<> write_paused(const fs::path& file, const Json& paused) {
  std::error_code told_by_the_write;
  fs::create_directories(file.parent_path(), told_by_the_write);
  return platform::write_versioned_file(file, paused_kind, {paused.dump()});
}

}  // namespace

Result<std::vector<std::string>> busy_runners(const CiServices& services) {
  std::vector<std::string> busy;
  for (const auto& service : services) {
    for (const std::string& runner : service->config().runners) {
      const auto is_busy = service->is_busy(runner);
      if (!is_busy) return fail(is_busy.error());
      if (*is_busy) busy.push_back(title_of(*service, runner));
    }
  }
  return busy;
}

Result<> pause_runners(const CiServices& services, const fs::path& paused_file) {
  auto paused = read_paused(paused_file);
  if (!paused) return fail(paused.error());
  for (const auto& service : services) {
    for (const std::string& runner : service->config().runners) {
      const std::string title = title_of(*service, runner);
      const auto note = [&](const CiService::Undo& undo) {
        CiService::Undo all = texts_at(*paused, title);
        std::ranges::copy_if(undo, std::back_inserter(all),
                             [&](const std::string& step) { return !is_among(step, all); });
        (*paused)[title] = all;
        return write_paused(paused_file, *paused);
      };
      if (auto done = service->pause(runner, paused->contains(title), note); !done) return done;
    }
  }
  return {};
}

Result<> resume_runners(const CiServices& services, const fs::path& paused_file) {
  auto paused = read_paused(paused_file);
  if (!paused) return fail(paused.error());
  Result<> outcome;
  for (const auto& service : services) {
    for (const std::string& runner : service->config().runners) {
      const std::string title = title_of(*service, runner);
      if (!paused->contains(title)) continue;
      const auto resumed = service->resume(runner, texts_at(*paused, title)).and_then([&] {
        paused->erase(title);
        return write_paused(paused_file, *paused);
      });
      // One service that is down must not keep the other's runner paused.
      if (!resumed) outcome = resumed;
    }
  }
  if (outcome && !paused->empty())
    return fail(printable(paused->begin().key()) + " is still paused", "the configuration no longer names it",
                "add it to `runners`, and resume again");
  return outcome;
}

}  // namespace wattle::cli
