#include "apps/find/index/search/cpu/fuzzy_search.h"

#include "apps/find/kernels/fuzzy_score.h"
#include "apps/find/query/ascii.h"

namespace lockstep::indexing {
namespace {

void advance(const finding::BytesInOrder& wanted, const Strings& strings, std::span<u32> found) {
  advance_in_order(wanted, strings.text.data(), strings.starts.data(), found.first(strings.count));
}

}  // namespace

Bits fuzzy_matches(Block& block, const finding::Pattern& pattern, const Bits& among) {
  const finding::FuzzyTerm& term = *pattern.fuzzy;
  const auto all = static_cast<u32>(term.bytes().bytes.size());
  const std::span<const u32> ends = block.run_ends();
  std::array<u32, kMaxBlockPaths> found_in_folder;
  std::fill_n(found_in_folder.begin(), ends.size(), 0);
  if (!pattern.name_only) advance(term.bytes(), block.folded_folders(), found_in_folder);

  std::array<u32, kMaxBlockPaths> found;
  std::fill_n(found.begin(), block.size(), all);
  bool needs_names = false;
  block.for_each(among, [&](u32 path, u32 run) {
    found[path] = found_in_folder[run];
    needs_names |= found[path] != all;
  });
  if (!needs_names) return among;
  advance(term.bytes(), block.folded_names(), found);

  Bits matches;
  for (u32 path = 0; path < block.size(); ++path) {
    matches.words[path / 64] |= u64{found[path] == all} << (path % 64);
  }
  matches &= among;
  if (!term.needs_unicode() || !block.has(kHasNonAscii)) return matches;
  block.for_each(among - matches, [&](u32 path, u32 run) {
    const std::string_view folder = pattern.name_only ? "" : block.folded_folders()[run];
    const std::string_view name = block.folded_names()[path];
    if (finding::is_ascii(folder) && finding::is_ascii(name)) return;
    if (term.matches(std::string(folder).append(name))) matches.add(path);
  });
  return matches;
}

FuzzyRanker::FuzzyRanker(const finding::Plan& plan) {
  for (const finding::Pattern& pattern : plan.patterns) {
    if (!pattern.fuzzy) continue;
    const finding::FuzzyScorer scorer(*pattern.fuzzy);
    terms_.push_back({pattern.name_only, scorer, scorer});
    score_bound_ += pattern.fuzzy->score_bound();
  }
}

const std::vector<FuzzyRanker::Ranked>& FuzzyRanker::rank(Block& block, const Bits& matches,
                                                          u32 worst) {
  ranked_.clear();
  u32 run_read = kMaxBlockPaths;
  block.for_each(matches, [&](u32 path, u32 run) {
    // Once the best have perfect scores, most paths end here, and most names stay packed.
    auto size = static_cast<u32>(block.folders()[run].size());
    if (kernels::score_and_size(score_bound_, size) > worst) return;
    size += static_cast<u32>(block.names()[path].size());
    if (kernels::score_and_size(score_bound_, size) > worst) return;

    const bool is_new_run = std::exchange(run_read, run) != run;
    u32 score = 0;
    for (Term& term : terms_) {
      if (is_new_run && !term.name_only) {
        term.after_folder.reset();
        term.after_folder.read(block.folded_folders()[run], false);
      }
      term.after_name = term.after_folder;
      term.after_name.read(block.folded_names()[path], true);
      score += term.after_name.score();
    }
    ranked_.push_back({path, kernels::score_and_size(score, size)});
  });
  return ranked_;
}

}  // namespace lockstep::indexing
