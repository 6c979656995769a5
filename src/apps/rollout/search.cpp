// Grows a tree for each future, and plays the leaves of many trees as one batch.
#include <algorithm>
#include <cmath>
#include <limits>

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
// A batch of leaves has no more actions in all, unless one tree's do.
constexpr u32 kMostActionsAtOnce = u32{1} << 24;

// Only the numbers of leaves that go on are read, so only those must be in range.
void check_evaluation(const Evaluation& evaluation, const GameShape& shape,
                      const Outcomes& leaves) {
  const auto check_all = [&](const char* name, std::span<const float> numbers, std::size_t per_leaf,
                             float least, float most, const char* range) {
    if (numbers.empty()) return;
    if (numbers.size() != leaves.endings.size() * per_leaf) {
      throw_error(ErrorKind::InvalidArgument, "search: there are {} {} for {} leaves of {} each",
                  numbers.size(), name, leaves.endings.size(), per_leaf);
    }
    for (std::size_t leaf = 0; leaf < leaves.endings.size(); ++leaf) {
      if (leaves.endings[leaf] != 0) continue;
      for (const float number : numbers.subspan(leaf * per_leaf, per_leaf)) {
        if (number >= least && number <= most) continue;
        throw_error(ErrorKind::InvalidArgument, "search: the {} must be {}, but leaf {} has {}",
                    name, range, leaf, number);
      }
    }
  };
  check_all("priors", evaluation.priors, std::size_t{shape.players} * shape.actions, 0,
            std::numeric_limits<float>::max(), "finite and not negative");
  check_all("values", evaluation.values, shape.players, -1, 1, "from -1 to 1");
}

// Entry `index` of `count` equal parts.
template <class T>
std::span<const T> part_of(const std::vector<T>& all, std::size_t index, std::size_t count) {
  return std::span(all).subspan(all.size() / count * index, all.size() / count);
}

// Each tree gets `leaves` more rollouts, numbered from `first_rollout`. Number 0 does not count: it
// only finds what may be done at the root.
void grow(const Futures& roots, u32 first_root, std::span<SearchTree> trees, u32 first_rollout,
          u32 leaves, const SearchOptions& options) {
  const GameShape& shape = rollout::Access::data(roots).shape;
  const u64 stream = kernels::draw_at(options.seed, kSearchStream);
  std::vector<std::vector<u32>> plans;
  std::vector<u32> sources;
  std::vector<u64> seeds;
  std::size_t stride = 0;
  for (u32 tree = 0; tree < trees.size(); ++tree) {
    for (u32 leaf = 0; leaf < leaves; ++leaf) {
      stride = std::max(stride, plans.emplace_back(trees[tree].pick_plan()).size());
      sources.push_back(first_root + tree);
      seeds.push_back(kernels::draw_at(stream, first_rollout + leaf));
    }
  }

  const std::size_t count = plans.size();
  std::vector<u32> actions(count * stride, kernels::kEngineEndOfPlan);
  for (std::size_t i = 0; i < count; ++i) std::ranges::copy(plans[i], actions.data() + i * stride);
  Futures futures = roots.clone(sources, seeds);
  const Outcomes reached =
      rollout::play_to_pause(futures, {actions, static_cast<u32>(stride / shape.players), ~u32{0}});
  const Evaluation evaluation =
      options.evaluate ? options.evaluate(futures, reached) : Evaluation();
  check_evaluation(evaluation, shape, reached);
  const bool plays_out = evaluation.values.empty() && first_rollout != 0;
  const std::vector<u32> winners =
      plays_out ? advance_n_futures(futures, shape.max_turns).winners : reached.winners;
  for (std::size_t i = 0; i < count; ++i) {
    trees[i / leaves].score_plan(
        plans[i], {.legal_actions = part_of(reached.legal_actions, i, count),
                   .priors = part_of(evaluation.priors, i, count),
                   .values = reached.endings[i] == 0 ? part_of(evaluation.values, i, count)
                                                     : std::span<const float>(),
                   .winner = winners[i]});
  }
}

void check(const GameShape& shape, u32 player, const SearchOptions& options) {
  if (player != kAnyPlayer && player >= shape.players) {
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
  if (!std::isfinite(options.exploration) || options.exploration < 0) {
    throw_error(ErrorKind::InvalidArgument, "search: the exploration must be 0 or more, not {}",
                options.exploration);
  }
}

}  // namespace

std::vector<std::vector<ActionValue>> search(const Futures& futures, u32 player,
                                             const SearchOptions& options) {
  const GameShape& shape = rollout::Access::data(futures).shape;
  check(shape, player, options);
  const u32 leaves_at_once =
      std::min(kMostLeavesAtOnce, kMostActionsAtOnce / (shape.players * shape.actions));
  const u32 trees_at_once = std::max(leaves_at_once / options.leaves_per_batch, 1u);
  const SearchTree seedling(shape.players,
                            options.players | (player == kAnyPlayer ? 0 : u32{1} << player),
                            options.evaluate ? std::optional(options.exploration) : std::nullopt);

  std::vector<std::vector<ActionValue>> rankings;
  for (u32 first = 0; first < futures.size(); first += trees_at_once) {
    std::vector trees(std::min<std::size_t>(trees_at_once, futures.size() - first), seedling);
    grow(futures, first, trees, 0, 1, options);
    for (u32 done = 0; done < options.rollouts; done += options.leaves_per_batch) {
      const u32 leaves = std::min(options.leaves_per_batch, options.rollouts - done);
      grow(futures, first, trees, 1 + done, leaves, options);
      if (options.on_progress) {
        options.on_progress(u64{first} * options.rollouts + trees.size() * (done + leaves));
      }
    }
    for (const SearchTree& tree : trees) rankings.push_back(tree.ranking(player));
  }
  return rankings;
}

}  // namespace lockstep
