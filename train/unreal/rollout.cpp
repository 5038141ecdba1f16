#include "train/unreal/rollout.hpp"

#include <algorithm>
#include <cmath>

#include "models/floats.hpp"

namespace wattle::train {
namespace {

using models::UnrealNetwork;
using Choices = GroupWorld::Choices;

constexpr float discount = 0.95F;
constexpr double entropy_weight = 0.01;
constexpr double value_weight = 0.5;
/// They bring the three rewards to about the same small size.
constexpr GroupWorld::Rewards reward_scales{0.02F, 20, 0.02F};
/// It is added to each reward of the objective, so that the values lie around 0. That changes no advantage.
constexpr float usual_price = 25;

struct Judged {
  std::vector<std::size_t> hosts;  ///< Those that fit.
  UnrealNetwork::Output output;
};

Judged judge(const UnrealNetwork& network, const Choices& choices) {
  Judged judged;
  std::vector<models::Prospect> prospects;
  for (std::size_t host = 0; host < GroupWorld::hosts; ++host) {
    if (choices.fits[host] == 0) continue;
    judged.hosts.push_back(host);
    prospects.push_back(choices.prospects[host]);
  }
  judged.output = network.judge(prospects);
  return judged;
}

/// For each step: its rewards of one kind up to the end, and then the network's own estimate.
Matrix returns_of(const Rollout& rollout, std::size_t kind, const UnrealNetwork& network) {
  const Judged last = judge(network, rollout.choices.back());
  float ahead = kind == 0 ? last.output.value : -INFINITY;
  for (std::size_t row = 0; row < last.hosts.size() && kind > 0; ++row)
    ahead = std::max(ahead, last.output.hosts.row(row)[kind]);
  std::vector<float> returns(Rollout::steps);
  for (std::size_t step = Rollout::steps; step-- > 0;)
    returns[step] = ahead =
        (rollout.rewards[step][kind] + (kind == 0 ? usual_price : 0)) * reward_scales[kind] +
        discount * ahead;
  return Matrix::column(std::move(returns));
}

std::vector<std::int64_t> hosts_of(const Rollout& rollout) {
  std::vector<std::int64_t> hosts(Rollout::steps);
  std::ranges::transform(rollout.hosts, hosts.begin(),
                         [](float host) { return static_cast<std::int64_t>(host); });
  return hosts;
}

Matrix actor_critic_loss(Tape& tape, const Rollout& rollout, const UnrealNetwork& network) {
  constexpr float out_of_the_question = -1e4F;
  const auto steps = std::span(rollout.choices).first(Rollout::steps);
  models::Rows penalties{GroupWorld::hosts};
  for (const Choices& step : steps)
    for (const float fits : step.fits) penalties.values.push_back(fits > 0 ? 0 : out_of_the_question);
  const auto [hosts, values] = unreal_outputs(tape, steps);
  const Matrix logs = (hosts.column_at(0).in_rows_of(GroupWorld::hosts) + Matrix(penalties)).log_softmax();
  const Matrix returns = returns_of(rollout, 0, network);
  const Matrix advantages = returns - Matrix(values.rows());
  return values.huber_loss(returns) * value_weight - (logs.pick(hosts_of(rollout)) * advantages).mean() +
         (logs.exp() * logs).row_sums().mean() * entropy_weight;
}

}  // namespace

std::size_t choose_host(const UnrealNetwork& network, const Choices& choices, Random* random) {
  const Judged judged = judge(network, choices);
  std::vector<double> points(judged.hosts.size());
  // The highest logit plus Gumbel noise is a draw from the softmax.
  for (std::size_t row = 0; row < points.size(); ++row)
    points[row] = judged.output.logit(row) - (random != nullptr ? std::log(random->exponential(1)) : 0);
  return judged.hosts[std::ranges::max_element(points) - points.begin()];
}

Rollout roll_out(GroupWorld& world, const UnrealNetwork& network, Random& random) {
  Rollout rollout;
  for (std::size_t step = 0; step < Rollout::steps; ++step) {
    rollout.choices[step] = world.choices();
    const std::size_t host = choose_host(network, world.choices(), &random);
    rollout.hosts[step] = static_cast<float>(host);
    rollout.rewards[step] = world.place(host);
  }
  rollout.choices.back() = world.choices();
  return rollout;
}

UnrealOutputs unreal_outputs(Tape& tape, std::span<const Choices> steps) {
  std::vector<models::Prospect> prospects;
  std::vector<float> shares;
  for (const Choices& step : steps) {
    prospects.insert(prospects.end(), step.prospects.begin(), step.prospects.end());
    const auto fitting = static_cast<float>(std::ranges::count(step.fits, 1));
    for (const float fits : step.fits) shares.push_back(fits / fitting);
  }
  const Matrix weights = Matrix::column(std::move(shares));
  const auto mean_of = [&](const Matrix& rows) { return (rows * weights).sum_each(GroupWorld::hosts); };
  const Matrix code = tape.layer("encode", Matrix(models::rows_of<models::Prospect>(prospects))).relu();
  const Matrix trunk =
      tape.layer("join", Matrix::side_by_side(std::array{code, mean_of(code).repeat_each(GroupWorld::hosts)}))
          .relu();
  return {tape.layer("heads", trunk), tape.layer("value", mean_of(trunk))};
}

Lesson learn_from(const Rollout& own, const Rollout& replayed, const Parameters& parameters,
                  AuxiliaryWeights weights) {
  const UnrealNetwork network(parameters);
  Tape tape(parameters);
  const Matrix loss = actor_critic_loss(tape, own, network);
  if (weights.variance == 0 && weights.fragments == 0) return tape.learn_from(loss);
  const Matrix hosts = unreal_outputs(tape, std::span(replayed.choices).first(Rollout::steps)).hosts;
  const auto q_loss = [&](std::size_t kind) {
    const Matrix taken = hosts.column_at(kind).in_rows_of(GroupWorld::hosts).pick(hosts_of(replayed));
    return taken.huber_loss(returns_of(replayed, kind, network));
  };
  return tape.learn_from(loss + q_loss(1) * weights.variance + q_loss(2) * weights.fragments);
}

}  // namespace wattle::train
