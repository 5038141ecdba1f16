#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <optional>
#include <string>

#include "cli/output.hpp"
#include "core/units.hpp"

namespace wattle::cli {

/// One frame of `wattle top --cluster`. Tasks' rates come from their counters in successive answers.
class ClusterView {
 public:
  enum class Part { all, hosts, tasks };

  /// Takes the coordinator's answer to "cluster.overview".
  void update(Json head, std::string_view row_lines);

  /// Whether a task that runs has been reported only once so far.
  [[nodiscard]] bool awaits_rates() const;
  /// With `lines`, it has no more than that many, as long as they hold the heading and a few rows.
  [[nodiscard]] std::string as_text(Part part = Part::all, std::optional<std::size_t> lines = {}) const;
  [[nodiscard]] const Json& as_json() const { return frame_; }

 private:
  struct Reading {
    CoreSeconds cpu;
    std::optional<Joules> energy;
    Duration reported{};
    Duration metered{};

    // Since the reading before.
    std::optional<double> cores;
    std::optional<Watts> watts;
  };

  static Reading following(const Reading& before, Reading now);

  Json frame_;
  std::map<std::uint64_t, Reading> readings_;  ///< By attempt.
};

}  // namespace wattle::cli
