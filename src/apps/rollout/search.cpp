// Grows a tree for each future, and plays the leaves of many trees as one batch.
#include <algorithm>

#include "apps/rollout/kernels/splitmix.h"
#include "apps/rollout/play.h"
#include "apps/rollout/search_tree.h"
#include "runtime/errors.h"

namespace lockstep {
namespace {

using rollout::SearchTree;

constexpr u32 kMaxRollouts = u32{1} << 24;
constexpr u32 kMostLeavesAtOnce = u32{1} << 14;
// Keeps the search's draws apart from those of games that were given the same seed.
constexpr u64 kSearchStream = 1;

// Each tree gets `leaves` more rollouts, numbered from `first_rollout`.
void grow(const Futures& roots, u32 first_root, std::span<SearchTree> trees, u32 first_rollout,
          u32 leaves, u64 stream) {
  const GameShape& shape = rollout::Access::data(roots).shape;
  std::vector<std::vector<u32>> plans;
  std::vector<u32> sources;
  std::vector<u64> seeds;
  std::size_t stride = 0;
  for (u32 tree = 0; tree < trees.size(); ++tree) {
    for (u32 leaf = 0; leaf < leaves; ++leaf) {
      stride = std::max(stride, plans.emplace_back(trees[tree].pick_plan()).size() + shape.players);
      sources.push_back(first_root + tree);
      seeds.push_back(kernels::draw_at(stream, first_rollout + leaf));
    }
  }

  std::vector<u32> actions(plans.size() * stride, kScripted);
  std::vector<u32> offered(actions.size());
  for (std::size_t i = 0; i < plans.size(); ++i) std::ranges::copy(plans[i], &actions[i * stride]);
  const Outcomes outcomes =
      rollout::play(roots.clone(sources, seeds), {shape.max_turns},
                    {actions, static_cast<u32>(stride / shape.players), offered});
  for (std::size_t i = 0; i < plans.size(); ++i) {
    trees[i / leaves].score_plan(plans[i], std::span(offered).subspan(i * stride, stride),
                                 outcomes.winners[i]);
  }
}

void check(const GameShape& shape, u32 player, const SearchOptions& options) {
  if (player >= shape.players) {
    throw_error(ErrorKind::InvalidArgument, "search: there is no player {} among {}", player,
                shape.players);
  }
  if (options.rollouts == 0 || options.rollouts > kMaxRollouts) {
    throw_error(ErrorKind::InvalidArgument, "search: the rollouts must be from 1 to {}, not {}",
                kMaxRollouts, options.rollouts);
  }
  if (options.leaves_per_batch == 0 || options.leaves_per_batch > kMostLeavesAtOnce) {
    throw_error(ErrorKind::InvalidArgument,
                "search: the leaves in a batch must be from 1 to {}, not {}", kMostLeavesAtOnce,
                options.leaves_per_batch);
  }
}

}  // namespace

std::vector<std::vector<ActionValue>> search(const Futures& futures, u32 player,
                                             const SearchOptions& options) {
  const GameShape& shape = rollout::Access::data(futures).shape;
  check(shape, player, options);
  const u64 stream = kernels::draw_at(options.seed, kSearchStream);
  const u32 trees_at_once = kMostLeavesAtOnce / options.leaves_per_batch;

  std::vector<std::vector<ActionValue>> rankings;
  for (u32 first = 0; first < futures.size(); first += trees_at_once) {
    std::vector trees(std::min<std::size_t>(trees_at_once, futures.size() - first),
                      SearchTree(shape.players, options.players | u32{1} << player));
    // One rollout, which does not count, finds what may be done at the root.
    grow(futures, first, trees, 0, 1, stream);
    for (u32 done = 0; done < options.rollouts; done += options.leaves_per_batch) {
      const u32 leaves = std::min(options.leaves_per_batch, options.rollouts - done);
      grow(futures, first, trees, 1 + done, leaves, stream);
      if (options.on_progress) {
        options.on_progress(u64{first} * options.rollouts + trees.size() * (done + leaves));
      }
    }
    for (const SearchTree& tree : trees) rankings.push_back(tree.ranking(player));
  }
  return rankings;
}

}  // namespace lockstep
