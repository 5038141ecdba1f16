#pragma once

// The two deep Q networks of ODTS (Lou, Tang and Jia), and what they learn from.

#include <array>
#include <memory>

#include "models/layers.hpp"

namespace wattle::models {

inline constexpr FileKind odts_weights{.name = "odts-weights", .version = 1, .max_bytes = 4 << 20};
inline constexpr FileKind odts_lessons{.name = "odts-lessons", .version = 1, .max_bytes = 16 << 20};

/// The hosts in order of utilisation, as the means of so many equal parts, so that any fleet fits.
inline constexpr std::size_t odts_parts = 32;

/// Sizes are shares of a host, and ages are logarithms that reach 1 at a month.
struct OdtsState {
  std::array<float, odts_parts> utilisation{};
  std::array<float, odts_parts> oldest_age{};
  float task_cores = 0;
  float task_memory = 0;
  float task_age = 0;
};

/// One host that the task could go to.
struct OdtsOption {
  float cores = 0;
  float memory = 0;
  float cores_after = 0;
  float memory_after = 0;
  float oldest_age = 0;
  float wakes = 0;        ///< 1 if it is off.
  float added_power = 0;  ///< In the idle draws of a mean host.
  float stays = 0;        ///< 1 if the task is there already.
};

/// One decision and its reward. The next step of the same network is its successor.
struct OdtsStep {
  OdtsState state;
  OdtsOption chosen;
  std::array<OdtsOption, 4> best;  ///< By the network that decided. The learner takes its maximum over these.
  float reward = 0;
};

struct OdtsLessons {
  std::vector<OdtsStep> assignment;
  std::vector<OdtsStep> migration;

  [[nodiscard]] std::size_t size() const { return assignment.size() + migration.size(); }
};

std::string write_lessons(const OdtsLessons& lessons);
Result<OdtsLessons> read_lessons(std::string_view bytes);

/// A global encoder, and one small head that all hosts share.
class OdtsNetwork {
 public:
  static const Layout& layout();
  explicit OdtsNetwork(Tensors tensors);

  /// The Q value of each option.
  [[nodiscard]] std::vector<float> values(const OdtsState& state, std::span<const OdtsOption> options) const;
  [[nodiscard]] const Tensors& tensors() const { return tensors_; }

 private:
  Tensors tensors_;
  Layer encode_;
  Layer from_code_;
  Layer from_host_;
  Layer hidden_;
  Layer value_;
};

struct Odts {
  OdtsNetwork assignment;
  OdtsNetwork migration;

  static Result<std::shared_ptr<const Odts>> load(std::string_view bytes);
  /// `notes` go into the metadata, to say where the weights came from.
  [[nodiscard]] std::string save(std::map<std::string, std::string> notes = {}) const;
};

}  // namespace wattle::models
