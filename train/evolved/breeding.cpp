#include "train/evolved/breeding.hpp"

#include <algorithm>

namespace wattle::train {
namespace {

using models::Term;
using models::Terms;
using Tree = std::span<const Term>;

constexpr int tournament_size = 7;
constexpr double crossover_share = 0.8;
constexpr double mutation_share = 0.1;
constexpr std::size_t deepest_first_tree = 4;
constexpr std::size_t deepest_mutation = 3;
/// Most nodes are leaves, and swapping two of those changes little.
constexpr double share_of_inner_points = 0.9;

Terms grown(std::size_t depth, bool full, Random& random) {
  const std::size_t kind = depth == 0 ? Term::operators + random.below(Term::leaves)
                                      : random.below(Term::operators + (full ? 0 : Term::leaves));
  Terms terms{{static_cast<Term::Kind>(kind)}};
  for (int operand = 0; operand < 2 && kind < Term::operators; ++operand)
    std::ranges::copy(grown(depth - 1, full, random), std::back_inserter(terms));
  return terms;
}

Tree any_subtree(Tree tree, Random& random) {
  const bool inner = tree.size() > 1 && random.chance(share_of_inner_points);
  std::size_t at = random.below(tree.size());
  while (tree[at].is_operator() != inner) at = random.below(tree.size());
  return first_operand(tree.subspan(at));
}

/// The tree itself, if that would make it too long.
Terms grafted(const Terms& tree, Tree scion, Random& random) {
  const Tree cut = any_subtree(tree, random);
  if (tree.size() - cut.size() + scion.size() > most_genes) return tree;
  Terms child(tree.data(), cut.data());
  child.insert(child.end(), scion.begin(), scion.end());
  child.insert(child.end(), cut.data() + cut.size(), tree.data() + tree.size());
  return child;
}

}  // namespace

Population first_generation(std::size_t size, Random& random) {
  Population population(size);
  for (std::size_t i = 0; i < size; ++i)
    population[i] = grown(1 + i / 2 % deepest_first_tree, i % 2 == 0, random);
  return population;
}

Population next_generation(const Population& parents, std::span<const double> costs, Random& random) {
  const auto is_better = [&](std::size_t one, std::size_t other) {
    return std::pair(costs[one], parents[one].size()) < std::pair(costs[other], parents[other].size());
  };
  const auto winner = [&]() -> const Terms& {
    std::size_t best = random.below(parents.size());
    for (int rival = 1; rival < tournament_size; ++rival)
      best = std::min(best, random.below(parents.size()), is_better);
    return parents[best];
  };
  std::size_t elite = 0;
  for (std::size_t i = 1; i < parents.size(); ++i) elite = std::min(elite, i, is_better);

  Population children{parents[elite]};
  while (children.size() < parents.size()) {
    const Terms& parent = winner();
    if (const double dice = random.uniform(); dice < crossover_share) {
      children.push_back(grafted(parent, any_subtree(winner(), random), random));
    } else if (dice < crossover_share + mutation_share) {
      children.push_back(grafted(parent, grown(deepest_mutation, false, random), random));
    } else {
      children.push_back(parent);
    }
  }
  return children;
}

}  // namespace wattle::train
