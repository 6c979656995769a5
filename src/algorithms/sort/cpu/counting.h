// A counting sort for keys without values, used when a sample shows few distinct ranks or a narrow
// range. Outliers, which have no counter, are sorted separately and merged into the output.
#pragma once

#include <span>

#include "algorithms/sort/cpu/words.h"
#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

// Returns false, with the keys untouched, if counting does not suit them. The sample holds ranks.
// `buffer` starts at the first key, and is used for the histograms.
template <class Key>
bool sort_by_counting(std::span<Key> keys, KeyOrder order, std::span<const Key> sorted_sample,
                      PartitionBuffer buffer);

}  // namespace lockstep::sorting
