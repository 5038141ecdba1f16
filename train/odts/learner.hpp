#pragma once

// Deep Q-learning for both networks of ODTS.

#include <deque>

#include "models/odts.hpp"
#include "train/autograd.hpp"

namespace wattle::train {

/// For weights that are trained already, and only have to follow their cluster.
inline constexpr double online_learning_rate = 1e-4;

/// Must compute what `OdtsNetwork::values` does, for one option in each state.
Matrix odts_values(Tape& tape, std::span<const models::OdtsState> states,
                   std::span<const models::OdtsOption> options);

class OdtsLearner {
 public:
  /// All that outlasts the replay buffers.
  struct State {
    struct Network {
      Parameters parameters;
      Parameters square;  ///< For RMSprop.
    };
    Network assignment;
    Network migration;

    static State from(const models::Odts& weights);
    static State untrained(Random random);
    [[nodiscard]] std::shared_ptr<const models::Odts> weights() const;
  };

  OdtsLearner(State state, Random random);

  /// Gives the latest loss, summed over the two networks.
  double learn(const models::OdtsLessons& lessons, double learning_rate);
  [[nodiscard]] const State& state() const { return state_; }

 private:
  struct Habits {
    std::size_t steps_per_update;
    std::size_t updates_per_sync;
    double made_up_share;
  };
  struct Memory {
    Habits habits;
    models::OdtsNetwork target;
    std::deque<models::OdtsStep> replay;
    std::size_t updates = 0;
    double loss = 0;
  };

  void learn(State::Network& network, Memory& memory, std::span<const models::OdtsStep> steps,
             double learning_rate);
  Lesson replay(const Parameters& parameters, const Memory& memory);

  State state_;
  Random random_;
  Memory assignment_;
  Memory migration_;
};

}  // namespace wattle::train
