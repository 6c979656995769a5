// Search as you type.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "find/growing_index.h"

namespace lockstep::cli {

using QueryMaker =
    std::function<PathQuery(const std::vector<std::string>& patterns, bool is_fuzzy)>;

// Starts with `patterns` typed. Returns the paths chosen, or none if the user gave up.
std::vector<std::string> pick_paths(GrowingIndex& paths, const std::vector<std::string>& patterns,
                                    bool is_fuzzy, const QueryMaker& make_query);

}  // namespace lockstep::cli
