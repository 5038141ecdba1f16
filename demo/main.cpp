// demo-jobs LOG FOLDER: writes a job file for each job that scripts/demo replays, and a file `schedule` whose
// lines are "MILLISECONDS FILE".

#include <fmt/core.h>

#include "demo/replay.hpp"
#include "platform/config/job_file.hpp"
#include "platform/files.hpp"

namespace wattle::demo {
namespace {

void print_account(const Replay& replay) {
  fmt::print("{}: {} rows are skipped.\n", replay.log.format, replay.log.skipped_rows());
  for (const auto& [reason, rows] : replay.log.skipped)
    fmt::print("{:>9}  {} (first on line {})\n", rows.count, reason, rows.first_line);
  for (const std::string& assumption : replay.assumptions) fmt::print("{}\n", assumption);
}

Result<> write_jobs(const Replay& replay, const std::filesystem::path& folder) {
  std::string schedule;
  int count = 0;
  for (const Arrival& arrival : replay.arrivals) {
    const std::string name = fmt::format("{:02}.toml", ++count);
    if (auto written = platform::write_private_file(folder / name, platform::to_toml(arrival.job)); !written)
      return written;
    schedule += fmt::format("{} {}\n", arrival.after / 1ms, name);
  }
  print_account(replay);
  return platform::write_private_file(folder / "schedule", schedule);
}

}  // namespace
}  // namespace wattle::demo

int main(int argc, char** argv) {
  using namespace wattle;
  const Result<> done = argc != 3 ? fail("usage: demo-jobs LOG FOLDER")
                                  : demo::plan_replay(argv[1]).and_then([&](const demo::Replay& replay) {
                                      return demo::write_jobs(replay, argv[2]);
                                    });
  if (!done) fmt::print(stderr, "demo: {}\n", describe(done.error()));
  return done ? 0 : 2;
}
