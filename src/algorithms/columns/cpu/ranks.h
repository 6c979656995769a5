// Ranks keys by numbering them in a hash table, and then sorting only the distinct ones.
#pragma once

#include "algorithms/columns/codes.h"

namespace lockstep::columns {

// For matching, the ranks have no order, and all keys that the first part lacks share one.
Ranks cpu_rank_codes(Workspace& cpu, const Codes& codes, bool is_matching);
Ranks cpu_rank_strings(Workspace& cpu, const Parts& parts, bool is_matching);

}  // namespace lockstep::columns
