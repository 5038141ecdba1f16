#include "train/torch_networks.hpp"

// clang-format off
#include <ATen/core/ivalue.h>  // First, or clang-tidy 14 cannot parse the others.
// clang-format on
#include <ATen/ATen.h>
#include <ATen/Parallel.h>

namespace wattle::train {
namespace {

using at::Tensor;
using models::AgentNetwork;

/// Shares the vector's memory, which LibTorch only reads.
template <class T>
Tensor borrow(std::span<const T> values) {
  return at::from_blob(const_cast<T*>(values.data()), {std::ssize(values)}, at::dtype<T>());
}
template <class T>
Tensor borrow(const std::vector<T>& values) {
  return borrow(std::span(values));
}

std::vector<float> to_vector(const Tensor& tensor) {
  const Tensor dense = tensor.detach().contiguous();
  return {dense.data_ptr<float>(), dense.data_ptr<float>() + dense.numel()};
}

class Networks {
 public:
  Networks(const Parameters& parameters, const Batch& batch, bool with_gradients = false)
      : batch_(&batch),
        observations_(borrow(batch.observations).view({-1, AgentNetwork::inputs})),
        step_of_row_(borrow(batch.step_of_row)),
        row_counts_(borrow(batch.row_counts).unsqueeze(1)) {
    // With more threads the order of sums would vary, and a seed would no longer fix the weights.
    at::set_num_threads(1);
    for (const auto& [name, tensor] : parameters)
      tensors_[name] = borrow(tensor.values).view(tensor.shape).clone().requires_grad_(with_gradients);
  }

  /// Must compute what `AgentNetwork::step` does.
  [[nodiscard]] Tensor agents() const {
    const Tensor code = linear("encode", observations_).relu();
    const Tensor others =
        (for_each_row(sum_by_step(code)) - code) / for_each_row((row_counts_ - 1).clamp_min(1));
    const Tensor joined = linear("join", at::cat({code, others}, 1)).relu();
    return linear("head", at::cat({joined, remember(joined)}, 1));
  }

  /// Hypernetworks make the weights from the host's state, which is all its observations, pooled. Each
  /// agent's weights come from that and its own observation, so there can be any number of them.
  [[nodiscard]] Tensor mix(const Tensor& row_values) const {
    const Tensor code = linear("mixer.encode", observations_).relu();
    const Tensor state = linear("mixer.state", sum_by_step(code) / row_counts_).relu();
    const Tensor agent_weights = linear("mixer.agent_weights", at::cat({code, for_each_row(state)}, 1)).abs();
    const Tensor weighted = sum_by_step(agent_weights * row_values.view({-1, 1})) / row_counts_;
    const Tensor hidden = at::elu(weighted + linear("mixer.hidden_bias", state));
    return (hidden * linear("mixer.hidden_weights", state).abs()).sum(1) +
           linear("mixer.value", state).squeeze(1);
  }

  [[nodiscard]] Parameters gradients() const {
    Parameters all;
    for (const auto& [name, tensor] : tensors_) all[name] = {tensor.sizes().vec(), to_vector(tensor.grad())};
    return all;
  }

 private:
  [[nodiscard]] Tensor linear(const std::string& layer, const Tensor& input) const {
    return at::linear(input, tensors_.at(layer + ".weight"), tensors_.at(layer + ".bias"));
  }
  [[nodiscard]] Tensor sum_by_step(const Tensor& rows) const {
    return at::zeros({row_counts_.size(0), rows.size(1)})
        .scatter_add(0, step_of_row_.unsqueeze(1).expand_as(rows), rows);
  }
  [[nodiscard]] Tensor for_each_row(const Tensor& steps) const {
    return steps.gather(0, step_of_row_.unsqueeze(1).expand({-1, steps.size(1)}));
  }

  /// Runs the GRU along each container's life.
  [[nodiscard]] Tensor remember(const Tensor& input) const {
    const Tensor by_age = borrow(batch_->rows_by_age).unsqueeze(1).expand_as(input);
    const std::vector<Tensor> inputs = input.gather(0, by_age).split_with_sizes(batch_->containers_at_age);
    std::vector<Tensor> states;
    Tensor state = at::zeros_like(inputs.front());
    for (const Tensor& now : inputs) {
      state = at::gru_cell(now, state.narrow(0, 0, now.size(0)), tensors_.at("gru_input.weight"),
                           tensors_.at("gru_memory.weight"), tensors_.at("gru_input.bias"),
                           tensors_.at("gru_memory.bias"));
      states.push_back(state);
    }
    return at::zeros_like(input).scatter(0, by_age, at::cat(states));
  }

  const Batch* batch_;
  Tensor observations_;
  Tensor step_of_row_;
  Tensor row_counts_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace

std::vector<float> agent_values(const Parameters& parameters, const Batch& batch) {
  return to_vector(Networks(parameters, batch).agents());
}

std::vector<float> mixed_values(const Parameters& parameters, const Batch& batch,
                                std::span<const float> row_values) {
  return to_vector(Networks(parameters, batch).mix(borrow(row_values)));
}

Lesson learn_from(const Batch& batch, const Parameters& online, const Parameters& target) {
  const Networks learner(online, batch, /*with_gradients=*/true);
  const Networks teacher(target, batch);

  const Tensor values = learner.agents();
  const Tensor taken = learner.mix(values.gather(1, borrow(batch.actions).unsqueeze(1)));
  const Tensor best = teacher.mix(teacher.agents().gather(1, values.detach().argmax(1, /*keepdim=*/true)));
  const Tensor wanted =
      borrow(batch.rewards) + borrow(batch.discounts) * best.index_select(0, borrow(batch.next_steps));
  const Tensor loss = at::mse_loss(taken.index_select(0, borrow(batch.steps)), wanted);
  loss.backward();
  return {.loss = loss.item<double>(), .gradients = learner.gradients()};
}

}  // namespace wattle::train
