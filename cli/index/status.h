#pragma once

#include <string>
#include <vector>

namespace lockstep::cli {

// As JSON, each index takes one line.
void print_index_status(const std::vector<std::string>& files, bool as_json);

}  // namespace lockstep::cli
