#pragma once

#include <filesystem>
#include <optional>

#include "models/library.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/learner.hpp"
#include "platform/workers.hpp"

namespace wattle::coordinator {

class Coordinator;

/// The models that the configuration names. Each must be sound, whether or not its policy is in use.
Result<models::Library> read_models(const platform::CoordinatorConfig& config);

/// Hands the state machine its models, and has `odts` learn from a process beside this one. Placement never
/// waits for that process.
class ModelKeeper {
 public:
  ModelKeeper(std::filesystem::path state_folder, Coordinator& logic, platform::Mailbox& mailbox);

  /// `odts` goes on from what it has learned since it was first given these weights.
  void use(models::Library models);
  void advance(Time now);
  /// Why learning is off, while it should be on.
  [[nodiscard]] const std::optional<Error>& trouble() const { return trouble_; }

 private:
  using Weights = std::shared_ptr<const models::Odts>;

  void take_up_what_was_learned();
  void teach(Time now);
  void on_taught(const Result<Weights>& learned, const std::filesystem::path& file);

  std::filesystem::path state_folder_;
  Coordinator& logic_;
  std::filesystem::path learned_file_;  ///< Empty until `odts` is in use.
  std::optional<Error> trouble_;
  Time next_lesson_;
  Time next_save_;
  bool started_ = false;
  platform::Learner learner_;  ///< Only for `worker_`.
  platform::Workers worker_;
};

}  // namespace wattle::coordinator
