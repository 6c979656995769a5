// Matches and scores fuzzy terms in a block. Each folder is read once, for all the names in it.
#pragma once

#include <vector>

#include "apps/find/index/format/block.h"
#include "apps/find/query/plan.h"

namespace lockstep::indexing {

// None of the paths given to these is nameless.
Bits fuzzy_matches(Block& block, const finding::Pattern& pattern, const Bits& among);

class FuzzyRanker {
 public:
  struct Ranked {
    u32 path;
    u32 score_and_size;
  };

  explicit FuzzyRanker(const finding::Plan& plan);

  // Leaves out matches that cannot rank at `worst` or better. The result lasts until the next call.
  const std::vector<Ranked>& rank(Block& block, const Bits& matches, u32 worst);

 private:
  struct Term {
    bool name_only;
    finding::FuzzyScorer after_folder;
    finding::FuzzyScorer after_name;
  };

  std::vector<Term> terms_;
  u32 score_bound_ = 0;
  std::vector<Ranked> ranked_;
};

}  // namespace lockstep::indexing
