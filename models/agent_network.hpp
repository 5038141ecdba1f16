#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/error.hpp"
#include "models/dense_layer.hpp"
#include "models/safetensors.hpp"

namespace wattle::models {

/// What a network was trained to see and do. The other choices exist to be measured against the defaults.
struct QmixDesign {
  enum class Observation { extended, published };
  enum class Actions { levels, steps };

  Observation observation = Observation::extended;
  Actions actions = Actions::levels;

  bool operator==(const QmixDesign&) const = default;
};

/// QMIX's agent network: one set of weights for every container of any host. It encodes each observation,
/// joins that with the mean code of the other containers, and passes it through a GRU to the Q values.
class AgentNetwork {
 public:
  static constexpr int inputs = 29;
  static constexpr int width = 32;
  static constexpr int actions = 7;

  /// The name and shape of each of its tensors.
  static const std::map<std::string, std::vector<std::int64_t>>& layout();
  static Result<std::shared_ptr<const AgentNetwork>> create(std::map<std::string, Tensor> tensors,
                                                            QmixDesign design);

  /// One decision for all the containers of a host. Each has a row of `inputs` in `observations`, of `width`
  /// in `memory` (zero at first, and updated here), and of `actions` in the result.
  [[nodiscard]] std::vector<float> step(std::span<const float> observations, std::span<float> memory) const;

  [[nodiscard]] const std::map<std::string, Tensor>& tensors() const { return tensors_; }
  [[nodiscard]] QmixDesign design() const { return design_; }

 private:
  AgentNetwork(std::map<std::string, Tensor> tensors, QmixDesign design);

  std::map<std::string, Tensor> tensors_;
  QmixDesign design_;
  DenseLayer encode_;
  DenseLayer join_;
  DenseLayer gru_input_;
  DenseLayer gru_memory_;
  DenseLayer head_;
};

using Weights = std::shared_ptr<const AgentNetwork>;

}  // namespace wattle::models
