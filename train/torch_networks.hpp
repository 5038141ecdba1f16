#pragma once

// QMIX's two networks in LibTorch, behind plain types: its headers are slow to compile.

#include <span>
#include <vector>

#include "train/batch.hpp"
#include "train/parameters.hpp"

namespace wattle::train {

/// `AgentNetwork::actions` Q values for each row of the batch.
std::vector<float> agent_values(const Parameters& parameters, const Batch& batch);

/// The host's Q value for each step, from one Q value for each row. It never falls when one of those rises.
std::vector<float> mixed_values(const Parameters& parameters, const Batch& batch,
                                std::span<const float> row_values);

/// The mean squared TD error and its gradients. The online network picks the next actions, and the target
/// networks value them.
Lesson learn_from(const Batch& batch, const Parameters& online, const Parameters& target);

}  // namespace wattle::train
