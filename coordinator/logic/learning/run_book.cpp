#include "coordinator/logic/learning/run_book.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/logic/image_book.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::uint32_t generation_size = 1000;
constexpr std::size_t most_programs = 10'000;
// Fewer runs than this bound nothing, unless they agree closely.
constexpr double enough_runs = 32;
constexpr double close_agreement = 0.1;
// Runs of one program that differ by more than this, as a logarithm, tell an agent nothing.
constexpr double telling_spread = 1.5;
// A task counts as wide up to where this share of its CPU time is lost, if that is twice its request.
constexpr double tolerable_waste = 0.02;

/// CPU time for each unit of work.
double cost_at(double cores, double serial_share) { return serial_share * cores + 1 - serial_share; }

Duration from_log(double log_seconds) { return from_seconds(std::min(std::exp(log_seconds), 1e9)); }

Cores width_of(const TaskSpec& spec, double serial_share, double most_busy) {
  const double request = core_count(spec.cores);
  // Twice what has been seen, so that more can come to light.
  double width = 2 * most_busy;
  if (serial_share > 0)
    width = std::min(width, request + tolerable_waste * cost_at(request, serial_share) / serial_share);
  if (spec.max_cores) width = std::min(width, core_count(*spec.max_cores));
  return width >= 2 * request ? to_cores(width) : spec.cores;
}

}  // namespace

void RunBook::Tally::add(double value) {
  if (count == 0) lows = highs = {value, value};
  if (++in_generation > generation_size) {
    in_generation = 1;
    lows = {value, lows[0]};
    highs = {value, highs[0]};
  }
  lows[0] = std::min(lows[0], value);
  highs[0] = std::max(highs[0], value);
  count = std::min<double>(count + 1, 2 * generation_size);
  mean += (value - mean) / count;
}

// The next value passes the greatest of n once in n + 1 times. While n is small, a margin makes that rarer.
double RunBook::Tally::most() const {
  const double margin = std::min(0.2 + 4 * spread(), 2.0);
  return std::max(highs[0], highs[1]) + margin / std::pow(count, 0.75);
}

// One value agrees only with a guess that it has borne out, which is a logarithm of zero.
double RunBook::Tally::spread() const {
  return count < 2 ? std::abs(mean) : std::max(highs[0], highs[1]) - least();
}

double RunBook::Tally::least() const { return std::min(lows[0], lows[1]); }

void RunBook::SpeedUp::add(double request, double busy, double log_cost, bool estimated) {
  const double kept = count < generation_size ? 1 : 1 - 1.0 / generation_size;
  count = count * kept + 1;
  anchor = estimated ? 1 : 0;
  leverage = leverage * kept + std::pow(std::log(busy / request), 2);
  most_busy = std::max(most_busy * kept, busy);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const double residual = log_cost - std::log(cost_at(busy, shares[i]) / cost_at(request, shares[i]));
    sums[i] = sums[i] * kept + residual;
    squares[i] = squares[i] * kept + residual * residual;
  }
}

std::optional<double> RunBook::SpeedUp::serial_share() const {
  // About one run at twice its request.
  constexpr double least_leverage = 0.4;
  if (leverage < least_leverage || count + anchor < 2) return std::nullopt;
  std::array<double, shares.size()> errors{};
  for (std::size_t i = 0; i < shares.size(); ++i)
    errors[i] = std::max(squares[i] - sums[i] * sums[i] / (count + anchor), 0.0);
  // Two standard errors.
  const double plausible = *std::ranges::min_element(errors) * (1 + 4 / count) + 1e-9;
  std::size_t last = shares.size() - 1;
  while (errors[last] > plausible) --last;
  return shares[last];
}

void RunBook::enter(Page& page, const TaskSpec& spec, double wall_seconds, double busy) {
  const double request = core_count(spec.cores);
  const double log_estimate = spec.runtime ? std::log(std::max(to_seconds(*spec.runtime), 1e-3)) : 0;
  const double log_cost = std::log(wall_seconds * busy / request);
  if (spec.runtime)
    page.with_estimate.add(request, busy, log_cost - log_estimate, true);
  else
    page.without_estimate.add(request, busy, log_cost + std::log(request), false);
  page.serial_share = page.with_estimate.serial_share();
  if (!page.serial_share) page.serial_share = page.without_estimate.serial_share();

  const double serial = page.serial_share.value_or(0);
  const double log_runtime = log_cost - std::log(cost_at(busy, serial) / cost_at(request, serial));
  page.work.add(log_runtime + std::log(request));
  if (spec.runtime) page.over_estimate.add(log_runtime - log_estimate);
}

void RunBook::note(const JobRecord& job, const Task& task) {
  const TaskRecord& record = task.record;
  // A move adds work, and a retry's CPU time is not its own.
  if (!record.started || !record.ended || record.moves.done > 0) return;
  const double wall_seconds = to_seconds(*record.ended - *record.started);
  if (wall_seconds <= 0) return;
  const double busy = std::max(record.consumed.cpu.value / wall_seconds, core_count(task.spec->cores));

  if (programs_.size() >= most_programs) forget_oldest();
  Page& own = programs_[program_of(*task.spec)];
  own.last_run = ++runs_;
  enter(own, *task.spec, wall_seconds, busy);
  enter(all_, *task.spec, wall_seconds, busy);
  if (job.deadline && *job.deadline > job.submitted)
    over_window_.add(std::log(wall_seconds / to_seconds(*job.deadline - job.submitted)));
}

void RunBook::forget_oldest() {
  std::erase_if(programs_,
                [&](const auto& entry) { return entry.second.last_run + most_programs / 2 < runs_; });
}

Expectation RunBook::expect(const TaskSpec& spec) const {
  Expectation expected{.runtime = spec.runtime, .width = spec.cores};
  const auto found = programs_.find(program_of(spec));
  const Page* own = found == programs_.end() ? nullptr : &found->second;
  const auto bounds = [](const Tally& tally) {
    return tally.count >= enough_runs || (tally.count > 0 && tally.spread() < close_agreement);
  };
  const auto conclude = [&](const Tally& tally, double log_unit) {
    expected.runtime = from_log(log_unit + tally.mean);
    if (!bounds(tally)) return;
    expected.shortest = from_log(log_unit + tally.least());
    expected.longest = from_log(log_unit + tally.most());
  };

  if (spec.runtime) {
    const double log_estimate = std::log(std::max(to_seconds(*spec.runtime), 1e-3));
    if (own != nullptr && bounds(own->over_estimate))
      conclude(own->over_estimate, log_estimate);
    else if (all_.over_estimate.count >= enough_runs)
      conclude(all_.over_estimate, log_estimate);
  } else if (own != nullptr) {
    conclude(own->work, -std::log(core_count(spec.cores)));
    if (own->work.count < 2 || own->work.spread() < telling_spread)
      expected.precedent.runtime = expected.runtime;
    else
      expected.shortest = expected.longest = std::nullopt;
  }
  // How one program speeds up says nothing of another.
  if (own != nullptr && own->serial_share) {
    expected.precedent.serial_share = own->serial_share;
    expected.width = width_of(spec, *own->serial_share,
                              std::max(own->with_estimate.most_busy, own->without_estimate.most_busy));
  }
  return expected;
}

std::optional<double> RunBook::share_of_window() const {
  if (over_window_.count < enough_runs) return std::nullopt;
  return std::exp(over_window_.most());
}

}  // namespace wattle::coordinator
