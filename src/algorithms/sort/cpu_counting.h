// Sorts keys alone by counting them, where a sample suggests that their ranks lie close together.
#pragma once

#include <span>

#include "algorithms/sort/cpu_words.h"
#include "algorithms/sort/cpu_workspace.h"

namespace lockstep::sorting {

// Returns false, with the keys untouched, if the ranks are too far apart. The pool starts at the
// first key.
template <class Key>
bool sort_by_counting(std::span<Key> keys, KeyOrder order, Bounds<Key> sampled, Pool pool);

}  // namespace lockstep::sorting
