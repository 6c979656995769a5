// Sorts keys alone by counting them, where a sample shows that their ranks are few or lie close
// together. The odd key that has no counter is set aside, and merged in at the end.
#pragma once

#include <span>

#include "algorithms/sort/cpu/words.h"
#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

// Returns false, with the keys untouched, if counting does not suit them. The sample holds ranks.
// The pool starts at the first key.
template <class Key>
bool sort_by_counting(std::span<Key> keys, KeyOrder order, std::span<const Key> sorted_sample,
                      Pool pool);

}  // namespace lockstep::sorting
