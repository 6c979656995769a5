#include "apps/rollout/search_tree.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lockstep::rollout {
namespace {

constexpr double kExploration = 0.6;

double mean_of(const ActionValue& value) {
  return (value.wins + 0.5 * value.draws) / std::max(value.rollouts, 1u);
}

// Like UCB1, with a fourth root in place of the root of a logarithm: IEEE 754 fixes a square root's
// last bit, but not a logarithm's.
ActionValue& most_promising(std::vector<ActionValue>& options, u32 rollouts) {
  const double curiosity = kExploration * std::sqrt(std::sqrt(rollouts));
  const auto promise = [&](const ActionValue& value) {
    return value.rollouts == 0 ? HUGE_VAL : mean_of(value) + curiosity / std::sqrt(value.rollouts);
  };
  return *std::ranges::max_element(options, {}, promise);
}

}  // namespace

std::vector<u32> SearchTree::pick_plan() {
  std::vector<u32> plan;
  for (u32 node = 0; !nodes_[node].options.empty() && plan.size() < kMaxDepth * players_;) {
    std::vector<u32> actions(players_, kScripted);
    const u32 rollouts = nodes_[node].rollouts++;
    for (u32 player = 0; player < players_; ++player) {
      if (nodes_[node].options[player].empty()) continue;
      ActionValue& chosen = most_promising(nodes_[node].options[player], rollouts);
      ++chosen.rollouts;
      actions[player] = chosen.action;
    }
    plan.insert(plan.end(), actions.begin(), actions.end());
    node = nodes_[node].children.try_emplace(actions, nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.emplace_back();
  }
  return plan;
}

void SearchTree::score_plan(std::span<const u32> plan, std::span<const u32> offered, u32 winner) {
  Node* node = nodes_.data();
  for (std::size_t first = 0; first < plan.size(); first += players_) {
    const std::span<const u32> actions = plan.subspan(first, players_);
    for (u32 player = 0; player < players_; ++player) {
      for (ActionValue& value : node->options[player]) {
        if (value.action != actions[player]) continue;
        value.wins += winner == player;
        value.draws += winner == kNobody;
      }
    }
    node = &nodes_[node->children.at({actions.begin(), actions.end()})];
  }

  const std::span<const u32> legal = offered.subspan(plan.size(), players_);
  const bool was_over = std::ranges::all_of(legal, [](u32 mask) { return mask == 0; });
  if (!node->options.empty() || was_over) return;
  node->options.resize(players_);
  for (u32 player = 0; player < players_; ++player) {
    if ((choosers_ >> player & 1) == 0) continue;
    for (u32 mask = legal[player]; mask != 0; mask &= mask - 1) {
      node->options[player].push_back({.action = static_cast<u32>(std::countr_zero(mask))});
    }
  }
}

std::vector<ActionValue> SearchTree::ranking(u32 player) const {
  if (nodes_[0].options.empty()) return {};
  std::vector<ActionValue> values = nodes_[0].options[player];
  std::ranges::stable_sort(values, std::greater(), [](const ActionValue& value) {
    return std::pair(value.rollouts, mean_of(value));
  });
  return values;
}

}  // namespace lockstep::rollout
