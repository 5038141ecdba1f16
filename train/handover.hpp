#pragma once

// New weights take the place of old ones only if they test no worse.

#include <string>
#include <vector>

#include "train/commands.hpp"
#include "train/trial.hpp"

namespace wattle::train {

struct Handover {
  struct Entrant {
    std::string name;
    Outcome outcome;
  };

  std::vector<Entrant> tested;  ///< The new weights, and then their rivals. Empty if they had none.
  bool on_log = false;          ///< Or else on generated workloads.
  bool accepted = true;
  std::string path;  ///< Where the new weights are.
};

/// The rivals are the weights that the run began from, and those that the output holds now. Weights that
/// are refused go beside it.
Result<Handover> hand_over(const models::Weights& weights, const QmixOptions& options);

}  // namespace wattle::train
