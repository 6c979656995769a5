#pragma once

#include "algorithms/columns/codes.h"

namespace lockstep::columns {

KeyRange gpu_key_range(Workspace& gpu, const Column& numbers);
void gpu_write_codes(Workspace& gpu, const Codes& codes, std::size_t part, const Column& to);
Ranks gpu_rank_strings(Workspace& gpu, const Parts& parts);

}  // namespace lockstep::columns
