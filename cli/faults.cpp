#include "cli/faults.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "cli/output.hpp"
#include "cli/progress_bar.hpp"
#include "cli/study/run_many.hpp"
#include "core/text.hpp"
#include "sim/faults/finding.hpp"

namespace wattle::cli {
namespace {

constexpr std::size_t most_findings_shown = 20;

struct Tally {
  std::uint64_t seeds = 0;
  faults::Verdict sum;
  std::map<std::uint64_t, faults::Finding> findings;

  void add(std::uint64_t seed, const faults::Verdict& verdict) {
    ++seeds;
    sum.steps += verdict.steps;
    sum.jobs += verdict.jobs;
    sum.moves += verdict.moves;
    sum.shutdowns += verdict.shutdowns;
    for (const auto& [kind, count] : verdict.faults) sum.faults[kind] += count;
    if (verdict.finding) findings.emplace(seed, *verdict.finding);
  }
};

Tally run_all(std::uint64_t first, std::uint64_t count, const faults::Narrator& narrate) {
  Tally tally;
  ProgressBar bar;
  std::mutex mutex;
  std::atomic<std::uint64_t> next = 0;
  const auto work = [&] {
    for (std::uint64_t place = next++; place < count; place = next++) {
      const faults::Verdict verdict = faults::run_trial(first + place, narrate);
      const std::scoped_lock lock(mutex);
      tally.add(first + place, verdict);
      bar.show(static_cast<double>(tally.seeds) / static_cast<double>(count),
               fmt::format("{} failed", tally.findings.size()));
    }
  };
  std::vector<std::jthread> workers(std::min<std::uint64_t>(study::usable_cores(), count));
  for (std::jthread& worker : workers) worker = std::jthread(work);
  workers.clear();
  return tally;
}

Json as_json(const Tally& tally) {
  Json failures = Json::array();
  for (const auto& [seed, finding] : tally.findings)
    failures.push_back({{"seed", seed},
                        {"broken", finding.broken},
                        {"detail", finding.detail},
                        {"after_s", to_seconds(finding.after)}});
  Json dealt = Json::object();
  for (const auto& [kind, count] : tally.sum.faults) dealt[std::string(kind)] = count;
  return {{"seeds", tally.seeds},     {"steps", tally.sum.steps},         {"jobs", tally.sum.jobs},
          {"moves", tally.sum.moves}, {"shutdowns", tally.sum.shutdowns}, {"faults", dealt},
          {"failures", failures}};
}

std::string as_text(const Tally& tally) {
  std::string text =
      fmt::format("{} seed(s): {} jobs, {} moves and {} shutdowns, checked after each of {} steps, under\n",
                  tally.seeds, tally.sum.jobs, tally.sum.moves, tally.sum.shutdowns, tally.sum.steps);
  for (const auto& [kind, count] : tally.sum.faults) text += fmt::format("{:>9}  {}\n", count, kind);
  if (tally.findings.empty()) return text + "Every promise held.\n";
  text += fmt::format("{} seed(s) broke a promise.\n", tally.findings.size());
  std::size_t shown = 0;
  for (const auto& [seed, finding] : tally.findings) {
    if (++shown > most_findings_shown) break;
    text += fmt::format("\nBroken after {}: {}\n  {}\n  replay: wattle simulate --faults --seed {}\n",
                        rounded(finding.after), finding.broken, finding.detail, seed);
  }
  return text;
}

}  // namespace

Status simulate_faults(const Globals& globals, std::uint32_t first_seed, std::uint32_t seeds) {
  faults::Narrator narrate;
  if (seeds == 1 && !globals.json)
    narrate = [](Duration after, std::string_view line) {
      print_now(fmt::format("{:9.3f}  {}\n", to_seconds(after), line));
    };
  const Tally tally = run_all(first_seed, seeds, narrate);
  if (globals.json) {
    print_json(as_json(tally));
  } else {
    print_now(as_text(tally));
  }
  return tally.findings.empty() ? 0 : exit_failure;
}

}  // namespace wattle::cli
