// Searches one block at a time. Each thread has its own.
#pragma once

#include <vector>

#include "apps/find/index/format/block.h"
#include "apps/find/index/format/gram_filter.h"
#include "apps/find/index/search/cpu/fuzzy_search.h"

namespace lockstep::indexing {

// Orders matches, best first: by tier, then by size, then by their place in the index.
inline u64 rank_key(u32 tier_and_size, u32 block, u32 path) {
  return u64{tier_and_size} << 32 | (block * kMaxBlockPaths + path);
}

class BlockSearch {
 public:
  BlockSearch(const IndexFile& file, const finding::Plan& plan, const BlockFilter& filter)
      : plan_(plan), filter_(filter), block_(file, plan.folding), fuzzy_ranker_(plan) {}

  Block& block() { return block_; }

  // The open block's matches.
  Bits matches();
  // The same, given those that a GPU has found to match and those that it left undecided.
  Bits matches(const Bits& accepted, const Bits& undecided);

  // Appends the keys of the matches, but none above `worst`. `best_tier` is the filter's.
  void rank(Bits matches, finding::Tier best_tier, u64 worst, std::vector<u64>& keys);

 private:
  Bits paths_in(const Bits& folders);
  Bits holding(const finding::Literal& literal, bool name_only, const Bits& among,
               Places places = {});
  Bits matching(const finding::Pattern& pattern, Bits among);
  void confirm(const finding::Pattern& pattern, Bits& paths);
  Bits matching_one_by_one(Bits among);
  Bits admitted_on_disk(Bits paths);
  Bits admitted(Bits paths);
  void rank_fuzzy(const Bits& matches, u64 worst, std::vector<u64>& keys);
  Bits contenders(finding::Tier best_tier, u64 worst);

  const finding::Plan& plan_;
  const BlockFilter& filter_;
  Block block_;
  FuzzyRanker fuzzy_ranker_;
  std::string path_;
};

}  // namespace lockstep::indexing
