#pragma once

#include "models/power_network.hpp"
#include "train/autograd.hpp"

namespace wattle::train {

/// Must compute what `PowerNetwork::offsets` does.
Matrix power_offsets(Tape& tape, const models::PowerNetwork::Experience& experience,
                     std::span<const models::PowerGraph> graphs, models::NodeSet nodes);

}  // namespace wattle::train
