#pragma once

#include <array>
#include <unordered_map>

#include "coordinator/logic/job.hpp"

namespace wattle::coordinator {

/// What finished runs have shown, for each image and command and for the cluster as a whole: how long they
/// take, how wrong estimates are, and what extra cores yield.
class RunBook {
 public:
  /// For a task that has succeeded.
  void note(const JobRecord& job, const Task& task);

  [[nodiscard]] Expectation expect(const TaskSpec& spec) const;
  /// The greatest share of the time from submission to deadline that a run is expected to take.
  [[nodiscard]] std::optional<double> share_of_window() const;
  [[nodiscard]] std::uint64_t runs() const { return runs_; }

 private:
  /// Of logarithms. The extremes are those of the last one to two thousand values.
  struct Tally {
    void add(double value);
    [[nodiscard]] double least() const;
    [[nodiscard]] double most() const;
    [[nodiscard]] double spread() const;

    double count = 0;
    double mean = 0;
    std::array<double, 2> lows{};
    std::array<double, 2> highs{};
    std::uint32_t in_generation = 0;
  };

  /// Fits Amdahl's law: for each of a few serial shares, how well it explains the CPU time that runs took.
  struct SpeedUp {
    static constexpr std::array shares{0.0,  0.001, 0.002, 0.005, 0.01, 0.02, 0.035,
                                       0.05, 0.07,  0.1,   0.2,   0.4,  1.0};

    void add(double request, double busy, double log_cost, bool estimated);
    /// The largest that the runs do not rule out. Nothing until one has had extra cores.
    [[nodiscard]] std::optional<double> serial_share() const;

    double count = 0;
    double anchor = 0;  ///< Weighs the belief that estimates are right on average.
    double leverage = 0;
    double most_busy = 0;
    std::array<double, shares.size()> sums{};
    std::array<double, shares.size()> squares{};
  };

  struct Page {
    Tally work;
    Tally over_estimate;
    SpeedUp with_estimate;
    SpeedUp without_estimate;
    std::optional<double> serial_share;
    std::uint64_t last_run = 0;
  };

  static void enter(Page& page, const TaskSpec& spec, double wall_seconds, double busy);
  void forget_oldest();

  Page all_;
  std::unordered_map<std::size_t, Page> programs_;
  Tally over_window_;
  std::uint64_t runs_ = 0;
};

}  // namespace wattle::coordinator
