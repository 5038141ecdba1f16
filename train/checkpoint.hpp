#pragma once

#include <string>
#include <string_view>

#include "train/trainer.hpp"

namespace wattle::train {

/// Refuses that of a run with other flags.
Result<models::TensorFile> read_checkpoint(std::string_view bytes, const models::FileKind& kind,
                                           const std::string& flags);
tl::unexpected<Error> damaged_checkpoint();

inline constexpr models::FileKind qmix_checkpoint{
    .name = "qmix-checkpoint", .version = 2, .max_bytes = 1 << 30};

/// The flags of `wattle-train qmix` that give these settings.
std::string as_flags(const Settings& settings);

std::string save_checkpoint(const TrainingState& state, const Settings& settings);
/// Refuses the checkpoint of a run with other settings.
Result<TrainingState> load_checkpoint(std::string_view bytes, const Settings& settings);

}  // namespace wattle::train
