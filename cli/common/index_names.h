#pragma once

#include <string>
#include <vector>

namespace lockstep::cli {

// The files that the values of -d name, each once. As for locate, a colon separates them, a
// backslash escapes the next character, and an empty name, or none, stands for the default index.
std::vector<std::string> index_files(const std::vector<std::string>& values);

}  // namespace lockstep::cli
