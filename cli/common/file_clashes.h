// Keeps a command from writing over what it reads, or writing two results to one file.
#pragma once

#include <string>
#include <vector>

namespace lockstep::cli {

// Throws if an output is one of the inputs or an earlier output, by whatever name or link. "-" is
// standard input or output, and an empty name is ignored. Call it before any work.
void refuse_file_clashes(const std::vector<std::string>& inputs,
                         const std::vector<std::string>& outputs);

}  // namespace lockstep::cli
