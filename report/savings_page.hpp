#pragma once

// What `--html` writes: one page that needs no other file, script or network.

#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace wattle::report {

/// A mean over seeds.
template <class T>
struct Figure {
  T mean{};
  T margin{};  ///< Half the width of its 95% confidence interval; zero if there is none.
};

/// Means over one step of time. The numbers of hosts add up to the fleet.
struct FleetStep {
  Watts power;
  double working = 0;
  double idle = 0;
  double switching = 0;
  double asleep = 0;
  double off = 0;
};

struct PolicyOutcome {
  std::string name;    ///< Short, and fit for a sentence: "wattle", "always on".
  std::string detail;  ///< What it consists of: "elastic placement, qmix scaling, …". May be empty.

  Figure<Joules> energy;
  std::optional<Figure<double>> cost;  ///< In the page's `currency`.
  std::optional<Figure<double>> co2e_grams;
  Figure<double> late_share;  ///< Of tasks, from 0 to 1.
  Figure<double> rejected_share;
  Figure<Duration> mean_wait;
  Figure<Duration> p95_wait;
  Figure<double> moves;
  Figure<double> power_cycles;

  // Of its first seed. The last step ends at `span`. A policy with no steps is left out of the charts of
  // time.
  Duration span{};
  Duration step{};
  std::vector<FleetStep> steps;
  /// How the fleet stays after `span`. With it, the charts go on to the end of the longest run.
  std::optional<FleetStep> rest;
};

/// What the subject saves against another policy. Negative if it uses more.
struct Saving {
  std::size_t baseline = 0;  ///< Indexes `policies`.
  Figure<Joules> energy;     ///< Its margin is that of the differences, seed by seed.
};

struct SavingPart {
  std::string name;  ///< "power-off"
  Figure<Joules> energy;
};

struct SavingsPage {
  std::string input;               ///< Its name, as the user gave it.
  std::vector<std::string> facts;  ///< Short, for the heading: "5,000 jobs", "500 hosts".
  std::size_t seeds = 1;

  std::vector<PolicyOutcome> policies;  ///< At least one, in the order to show.
  std::size_t subject = 0;              ///< The one that the opening sentence is about.
  std::vector<Saving> savings;          ///< The first makes that sentence. May be empty.
  std::vector<SavingPart> split;        ///< Adds up to the first saving. May be empty.
  std::string split_method;             ///< A sentence on how the parts were found.
  std::string currency;                 ///< "$", "€", "CHF", or empty.

  // Whole sentences.
  std::vector<std::string> warnings;  ///< Shown right under the opening sentence.
  std::vector<std::string> assumptions;

  struct Skipped {
    std::string reason;
    std::uint64_t rows = 0;
    std::uint64_t first_line = 0;  ///< Zero if it is not known.
  };
  std::vector<Skipped> skipped;

  std::string made_by;  ///< For the foot: "wattle 0.1.0".
};

/// The same page gives the same bytes. Every string is taken as text, never as markup.
std::string to_html(const SavingsPage& page);

}  // namespace wattle::report
