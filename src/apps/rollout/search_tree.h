// An open-loop search tree: a node is a sequence of choices, whatever chance does along the way.
// Players who move at once each choose by their own figures.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "kernel/dialect.h"
#include "lockstep/game.h"

namespace lockstep::rollout {

class SearchTree {
 public:
  // No plan is longer.
  static constexpr u32 kMaxDepth = 24;

  // `choosers` has a bit for each player whose actions the tree picks.
  SearchTree(u32 players, u32 choosers) : players_(players), choosers_(choosers), nodes_(1) {}

  // Picks a plan, an action a player for each decision. It counts as lost until it is scored, which
  // steers the other plans of its batch elsewhere.
  std::vector<u32> pick_plan();
  // `offered` has the legal actions at each decision of the plan's rollout, and at the one after.
  void score_plan(std::span<const u32> plan, std::span<const u32> offered, u32 winner);

  std::vector<ActionValue> ranking(u32 player) const;

 private:
  struct Node {
    std::vector<std::vector<ActionValue>> options;  // By player. Empty until a rollout gets here.
    std::map<std::vector<u32>, u32> children;
    u32 rollouts = 0;
  };

  u32 players_;
  u32 choosers_;
  std::vector<Node> nodes_;
};

}  // namespace lockstep::rollout
