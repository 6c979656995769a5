// Search as you type.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/index.h"

namespace lockstep::cli {

using QueryMaker = std::function<PathQuery(const std::vector<std::string>& words)>;

// Starts with `words` typed. Returns the path chosen, or nothing if the user gave up.
std::optional<std::string> pick_path(const PathIndex& index, const std::vector<std::string>& words,
                                     const QueryMaker& make_query);

}  // namespace lockstep::cli
