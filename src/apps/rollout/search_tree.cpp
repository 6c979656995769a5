#include "apps/rollout/search_tree.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lockstep::rollout {
namespace {

constexpr double kExploration = 0.6;

double reward_of(const Leaf& leaf, u32 player) {
  if (!leaf.values.empty()) return (1.0 + leaf.values[player]) / 2;
  return leaf.winner == player ? 1 : leaf.winner == kNobody ? 0.5 : 0;
}

}  // namespace

SearchTree::Option& SearchTree::most_promising(std::vector<Option>& options, u32 rollouts) const {
  if (prior_weight_) {
    // PUCT, as in AlphaZero. An action that is untried counts as the mean of the tried ones.
    double rewards = 0;
    for (const Option& option : options) rewards += option.rewards;
    const double untried = rewards / std::max(rollouts, 1u);
    const double curiosity = *prior_weight_ * std::sqrt(rollouts + 1);
    return *std::ranges::max_element(options, {}, [&](const Option& option) {
      return (option.rollouts == 0 ? untried : option.mean()) +
             curiosity * option.prior / (1 + option.rollouts);
    });
  }
  // Like UCB1, with a fourth root in place of the root of a logarithm: IEEE 754 fixes a square
  // root's last bit, but not a logarithm's.
  const double curiosity = kExploration * std::sqrt(std::sqrt(rollouts));
  return *std::ranges::max_element(options, {}, [&](const Option& option) {
    return option.rollouts == 0 ? HUGE_VAL : option.mean() + curiosity / std::sqrt(option.rollouts);
  });
}

std::vector<u32> SearchTree::pick_plan() {
  std::vector<u32> plan;
  for (u32 node = 0; !nodes_[node].options.empty() && plan.size() < kMaxDepth * players_;) {
    std::vector<u32> actions(players_, kScripted);
    const u32 rollouts = nodes_[node].rollouts++;
    for (u32 player = 0; player < players_; ++player) {
      if (nodes_[node].options[player].empty()) continue;
      Option& chosen = most_promising(nodes_[node].options[player], rollouts);
      ++chosen.rollouts;
      actions[player] = chosen.action;
    }
    plan.insert(plan.end(), actions.begin(), actions.end());
    node = nodes_[node].children.try_emplace(actions, nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.emplace_back();
  }
  return plan;
}

void SearchTree::score_plan(std::span<const u32> plan, const Leaf& leaf) {
  Node* node = nodes_.data();
  for (std::size_t first = 0; first < plan.size(); first += players_) {
    const std::span<const u32> actions = plan.subspan(first, players_);
    for (u32 player = 0; player < players_; ++player) {
      if (node->options[player].empty()) continue;
      Option& taken =
          *std::ranges::lower_bound(node->options[player], actions[player], {}, &Option::action);
      taken.rewards += reward_of(leaf, player);
      taken.wins += leaf.values.empty() && leaf.winner == player;
      taken.draws += leaf.values.empty() && leaf.winner == kNobody;
    }
    node = &nodes_[node->children.at({actions.begin(), actions.end()})];
  }
  const bool was_over = std::ranges::all_of(leaf.legal_actions, [](u32 mask) { return mask == 0; });
  if (node->options.empty() && !was_over) expand(*node, leaf);
}

void SearchTree::expand(Node& node, const Leaf& leaf) const {
  const std::size_t mask_words = leaf.legal_actions.size() / players_;
  const std::size_t actions = leaf.priors.size() / players_;
  node.options.resize(players_);
  for (u32 player = 0; player < players_; ++player) {
    if ((choosers_ >> player & 1) == 0) continue;
    std::vector<Option>& options = node.options[player];
    double total = 0;
    for (u32 word = 0; word < mask_words; ++word) {
      for (u32 mask = leaf.legal_actions[player * mask_words + word]; mask != 0; mask &= mask - 1) {
        const u32 action = 32 * word + static_cast<u32>(std::countr_zero(mask));
        options.push_back({action, action < actions ? leaf.priors[player * actions + action] : 0});
        total += options.back().prior;
      }
    }
    for (Option& option : options) {
      option.prior =
          static_cast<float>(total > 0 ? option.prior / total : 1 / double(options.size()));
    }
  }
}

std::vector<ActionValue> SearchTree::ranking(u32 player) const {
  const std::vector<std::vector<Option>>& all = nodes_[0].options;
  if (player == kAnyPlayer) {
    player = u32(std::ranges::find_if(all, [](const auto& list) { return !list.empty(); }) -
                 all.begin());
  }
  if (player >= all.size()) return {};
  std::vector<Option> options = all[player];
  std::ranges::stable_sort(options, std::greater(), [](const Option& option) {
    return std::pair(option.rollouts, option.mean());
  });
  std::vector<ActionValue> values;
  values.reserve(options.size());
  for (const Option& option : options) {
    values.push_back({option.action, option.rollouts, option.wins, option.draws,
                      option.rollouts == 0 ? 0 : 2 * option.mean() - 1});
  }
  return values;
}

}  // namespace lockstep::rollout
