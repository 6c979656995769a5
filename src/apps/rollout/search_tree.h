// An open-loop search tree: a node is a sequence of choices, whatever chance does along the way.
// Players who move at once each choose by their own figures.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "kernel/dialect.h"
#include "lockstep/game.h"

namespace lockstep::rollout {

// What became of one plan. Each span has an entry for each player.
struct Leaf {
  std::span<const u32> legal_actions;  // At the decision after the plan.
  std::span<const float> priors;       // May be empty.
  std::span<const float> values;       // Empty if the game was played to its end.
  u32 winner;
};

class SearchTree {
 public:
  // No plan is longer.
  static constexpr u32 kMaxDepth = 24;

  // `choosers` has a bit for each player whose actions the tree picks. With `prior_weight` it picks
  // them by their priors too.
  SearchTree(u32 players, u32 choosers, std::optional<double> prior_weight)
      : players_(players), choosers_(choosers), prior_weight_(prior_weight), nodes_(1) {}

  // Picks a plan, an action a player for each decision. It counts as lost until it is scored, which
  // steers the other plans of its batch elsewhere.
  std::vector<u32> pick_plan();
  void score_plan(std::span<const u32> plan, const Leaf& leaf);

  // `player` may be kAnyPlayer.
  std::vector<ActionValue> ranking(u32 player) const;

 private:
  struct Option {
    u32 action;
    float prior;
    u32 rollouts = 0;
    u32 wins = 0;
    u32 draws = 0;
    double rewards = 0;  // Each is from 0 to 1.

    double mean() const { return rewards / std::max(rollouts, 1u); }
  };
  struct Node {
    std::vector<std::vector<Option>> options;  // By player. Empty until a rollout gets here.
    std::map<std::vector<u32>, u32> children;
    u32 rollouts = 0;
  };

  Option& most_promising(std::vector<Option>& options, u32 rollouts) const;
  void expand(Node& node, const Leaf& leaf) const;

  u32 players_;
  u32 choosers_;
  std::optional<double> prior_weight_;
  std::vector<Node> nodes_;
};

}  // namespace lockstep::rollout
